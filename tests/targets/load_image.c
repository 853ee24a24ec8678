// load_image FILE: decodes it with stb_image, which is compiled into this program.
#define STB_IMAGE_IMPLEMENTATION
#ifdef __clang_analyzer__
#undef STB_IMAGE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>

int main(int argc, char **argv) {
    int width;
    int height;
    stbi_uc *pixels = stbi_load(argv[argc - 1], &width, &height, NULL, 0);
    stbi_image_free(pixels);
    return !pixels;
}
