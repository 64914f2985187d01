"""Training on one machine: the kernels, their memory, and the engines that launch them."""
