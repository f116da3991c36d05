// Drop a photograph on this window to blur it.
__global__ void blur(const uchar3 *picture, uchar3 *blurred, int width, int height, int radius)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= width || row >= height)
        return;

    int red = 0, green = 0, blue = 0, count = 0;
    for (int r = max(row - radius, 0); r <= min(row + radius, height - 1); ++r) {
        for (int c = max(col - radius, 0); c <= min(col + radius, width - 1); ++c) {
            uchar3 pixel = picture[r * width + c];
            red += pixel.x;
            green += pixel.y;
            blue += pixel.z;
            ++count;
        }
    }
    blurred[row * width + col] = make_uchar3(red / count, green / count, blue / count);
}
