#include <iostream>
struct Vec {
    float x;
    Vec(std::istream &in) : x{0} { in >> x; }
    __device__ Vec(float v);
    static constexpr int size() { return 1; }
    friend std::ostream &operator<<(std::ostream &out, Vec v) { return out << v.x; }
};
__device__ Vec::Vec(float v) : x(v) {}
__global__ void k(Vec *p) { __shared__ float s[Vec::size()]; *p = Vec(s[0]); }
