"""Tables. `layout` finds the separator, title and header of delimited text, for small files and large ones alike.

`rows` reads and writes with the csv module. `reader` reads files of any size, and frames, and alone imports DuckDB.
"""
