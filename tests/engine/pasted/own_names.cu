struct half { int bits; };
__global__ void k(half *p, uint8_t n) { const float INFINITY = 1e30f; p->bits = INFINITY + NAN + offsetof(half, bits); }
