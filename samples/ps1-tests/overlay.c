/* Built twice, with a different RESULT, for the same address. */
int compute(int value) { return RESULT; }
