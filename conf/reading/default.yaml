sheet: null         # a sheet's name or number; null takes the first sheet that has the target
header_row: null    # the row that holds the column names, counted from 1; null finds it
drop: []            # columns to leave out
missing: []         # more markers of a missing value, such as -200
task: auto          # auto, regression or classification
categories: []      # columns to read as categories, exactly as spelled
numbers: []         # columns to read as numbers, even if they look like identifiers or hold text
decimal: auto       # auto, point or comma
date_order: auto    # auto, dmy, mdy or ymd
separator: null     # one character, or tab; null finds it
encoding: null      # such as cp1250; null reads UTF-8, UTF-16 and Windows-1252
