/* Stands in for libFuzzer in ordinary builds: runs a target once on each file in a directory. */
#include "fuzz.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static void replay(const char *path) {
    (void)fprintf(stderr, "%s\n", path);
    FILE *file = fopen(path, "rb");
    struct stat status;
    REQUIRE(file && fstat(fileno(file), &status) == 0);

    /* No spare byte, so that a sanitizer sees a read past the end. */
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size > 0 ? size : 1);
    REQUIRE(data && fread(data, 1, size, file) == size);
    REQUIRE(fclose(file) == 0);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv) {
    glob_t seeds;
    if (argc != 2 || chdir(argv[1]) != 0 || glob("*", 0, NULL, &seeds) != 0) {
        (void)fprintf(stderr, "usage: %s DIRECTORY, with at least one input in it\n", argv[0]);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < seeds.gl_pathc; i++)
        replay(seeds.gl_pathv[i]);
    globfree(&seeds);
    return EXIT_SUCCESS;
}
