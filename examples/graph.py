"""Embed a graph of friendships. It is made up, so we know who is in which club.

Given the edges and the clubs as files, the command line does this with

    w2v train friends.txt --graph
    w2v neighbors chess-1
    w2v eval --labels clubs.txt --edges friends.txt
"""

import argparse
import random

import w2vcli

argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()

CLUBS = ["chess", "choir", "rowing", "pottery", "cycling", "drama", "birding", "baking"]
members = {club: [f"{club}-{number}" for number in range(60)] for club in CLUBS}
club_of = {person: club for club in CLUBS for person in members[club]}
chance = random.Random(1)

# Each person befriends sixteen of their own club, and one person from anywhere.
friends = [
    (person, friend)
    for person, club in club_of.items()
    for friend in (*chance.sample(members[club], 16), chance.choice(list(club_of)))
    if friend != person
]
vectors = w2vcli.train(friends, graph=True, dim=32, hold_out=0.1)

for person in ("chess-1", "choir-2", "rowing-3"):
    print(f"Near {person}: {', '.join(other for other, _ in vectors.neighbors(person, top=3))}")
for score in w2vcli.score_labels(vectors, club_of).scores:
    print(f"Clubs, micro-F1 by {score.method}: {score.micro_f1:.1%}")
links = w2vcli.score_edges(vectors, friends)
for method, auc in (links.auc | links.baselines).items():
    print(f"Held-out friendships, AUC by {method}: {auc:.1%}")
