%%writefile k.cu
#include <unistd.h>
__global__ void k() {}
int main() { sleep(1); }
