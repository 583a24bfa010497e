/* What a wheel puts on the PATH as parityd and as parityctl: it becomes the package's program of that name.
 * A Python script would start slower, and hand on the ignored signals and the locale that Python sets. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_ERROR 2 /* as in parityctl, where 1 is a verdict */

/* From the folder of scripts: in a venv or any other prefix, or as pip's --target has it. */
#define PLACES "/../{lib*/*/*-packages/,}parity/bin/"

static char *append_literally(char *end, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\*?[]{},", *text))
            *end++ = '\\';
        *end++ = *text;
    }
    *end = '\0';
    return end;
}

/* Several Pythons may share a prefix. The install that wrote this launcher is the last one. */
static const char *newest(const glob_t *found)
{
    size_t best = 0;
    time_t latest = 0;
    for (size_t i = 0; i < found->gl_pathc; i++) {
        struct stat file;
        if (stat(found->gl_pathv[i], &file) == 0 && file.st_mtime > latest) {
            latest = file.st_mtime;
            best = i;
        }
    }
    return found->gl_pathv[best];
}

int main(int argc, char **argv)
{
    (void)argc;
    char folder[PATH_MAX] = {0}, pattern[2 * sizeof folder + sizeof PLACES];
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) < 0) {
        perror("parity: cannot read /proc/self/exe");
        return EXIT_ERROR;
    }
    char *name = strrchr(folder, '/');
    *name++ = '\0';
    append_literally(stpcpy(append_literally(pattern, folder), PLACES), name);

    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0) {
        fprintf(stderr, "%s: no parity package goes with %s; link to pip's %s instead of copying it\n", name,
                folder, name);
        return EXIT_ERROR;
    }
    const char *program = newest(&found);
    execv(program, argv);
    fprintf(stderr, "%s: cannot run %s: %s\n", name, program, strerror(errno));
    globfree(&found);
    return EXIT_ERROR;
}
