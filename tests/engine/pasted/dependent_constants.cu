const float radius = 1.5f;
const float area = 3.14f * radius * radius;
__global__ void k(float *p) { *p = area; }
