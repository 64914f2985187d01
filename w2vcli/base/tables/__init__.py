"""Tables. `layout` finds the separator, title and header of delimited text, for small files and large ones alike.

`reader` reads files of any size, and frames, through DuckDB. Only `reader.open_table` imports it.
"""
