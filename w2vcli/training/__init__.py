"""The mathematics: from word ids to a trained model. It opens no file."""
