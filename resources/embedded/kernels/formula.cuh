// What every fill and check formula sees.
