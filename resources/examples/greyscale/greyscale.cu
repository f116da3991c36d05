// Drop a photograph on this window to try it. Each pixel is three bytes: red, green and blue.
__global__ void toGrey(const unsigned char *colour, unsigned char *grey, int width, int height)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= width || row >= height)
        return;

    int pixel = row * width + col;
    grey[pixel] = (77 * colour[3 * pixel] + 150 * colour[3 * pixel + 1] + 29 * colour[3 * pixel + 2]) / 256;
}
