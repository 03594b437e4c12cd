"""The methods of Ringset's (2015) and Gunaydin's (2007) theses. docs/theses.md compares them.

The default reader imports nothing from here.
"""
