// Point is laid out in the Structs panel, so it needs no declaration here.
__global__ void difference(const Point *points, float *out)
{
    Point mine = points[threadIdx.x];
    out[threadIdx.x] = mine.y - mine.x;
}
