// Drop a photograph on this window to blur it.
__global__ void blur(const uchar3 *picture, uchar3 *blurred, int width,
                     int height, int radius)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= width || row >= height)
        return;

    int red = 0, green = 0, blue = 0, count = 0;
    for (int r = row - radius; r <= row + radius; ++r) {
        for (int c = col - radius; c <= col + radius; ++c) {
            if (r < 0 || r >= height || c < 0 || c >= width)
                continue;
            uchar3 pixel = picture[r * width + c];
            red += pixel.x;
            green += pixel.y;
            blue += pixel.z;
            ++count;
        }
    }
    blurred[row * width + col] =
        make_uchar3(red / count, green / count, blue / count);
}
