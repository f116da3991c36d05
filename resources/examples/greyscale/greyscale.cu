// Drop a photograph on this window to try it. Each pixel is three bytes:
// red, green and blue.
__global__ void toGrey(const unsigned char *colour, unsigned char *grey,
                       int width, int height)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= width || row >= height)
        return;

    int pixel = row * width + col;
    const unsigned char *rgb = colour + 3 * pixel;
    grey[pixel] = (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2]) / 256;
}
