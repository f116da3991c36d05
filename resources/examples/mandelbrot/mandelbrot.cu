// Neighbouring threads leave the loop at different times, and a warp waits
// for its slowest lane.
__global__ void mandelbrot(int *steps, int width, int height, int limit)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= width || row >= height)
        return;

    float pixel = 3.0f / width;
    float cx = (col - 0.72f * width) * pixel;
    float cy = (row - 0.5f * (height - 1)) * pixel;
    float x = 0, y = 0;
    int step = 0;
    for (; step < limit && x * x + y * y <= 4; ++step) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    steps[row * width + col] = step;
}
