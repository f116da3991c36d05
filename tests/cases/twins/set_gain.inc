gain = 2;
