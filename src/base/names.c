#include "base/names.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/stated_limits.h"
#include "base/util.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static int check_name(const char *what, const char *name, size_t longest, struct error *err)
{
    if (!name || !name[0])
        return error_set(err, PARITY_EINVAL, "the %s name is missing", what);
    size_t length = strlen(name);
    if (length <= longest && strchr(LETTERS_AND_DIGITS, name[0]) &&
        strspn(name, LETTERS_AND_DIGITS "_.-") == length)
        return PARITY_OK;

    /* The name may come from a peer, and the message goes to terminals and into JSON. */
    char shown[48];
    copy_text(shown, sizeof shown, name);
    for (char *c = shown; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return error_set(
        err, PARITY_EINVAL,
        "'%s%s' is not a %s name: use 1 to %zu of A-Z a-z 0-9 _ . - and start with a letter or digit", shown,
        length < sizeof shown ? "" : "...", what, longest);
}

int check_job_name(const char *name, struct error *err)
{
    return check_name("job", name, PARITY_NAME_MAX, err);
}

int check_source_name(const char *name, struct error *err)
{
    return check_name("source", name, LIMIT_SOURCE_NAME, err);
}

int check_colour_id(const char *id, struct error *err)
{
    size_t length = 0;
    while (length < LIMIT_COLOUR_ID && (unsigned char)id[length] >= ' ' && id[length] != '\x7f')
        length++;
    return id[length] == '\0' ? PARITY_OK
                              : error_set(err, PARITY_EINVAL,
                                          "a colour space's ID is text of at most %d bytes", LIMIT_COLOUR_ID);
}

int check_seconds(double seconds, struct error *err)
{
    return seconds >= 0 && seconds <= LIMIT_PUSH_SECONDS
               ? PARITY_OK
               : error_set(err, PARITY_EINVAL, "a push's CPU time is from 0 (unknown) to %g seconds, not %g",
                           LIMIT_PUSH_SECONDS, seconds);
}

int check_picture_size(uint64_t width, uint64_t height, struct error *err)
{
    if (width == 0 || height == 0)
        return error_set(err, PARITY_EINVAL, "a picture of %" PRIu64 "x%" PRIu64 " has no pixels", width,
                         height);
    if (width > LIMIT_SIDE || height > LIMIT_SIDE || width * height > LIMIT_PIXELS)
        return error_set(err, PARITY_ELIMIT,
                         "a picture of %" PRIu64 "x%" PRIu64 " is past the limit of %u a side and %" PRIu64
                         " pixels",
                         width, height, LIMIT_SIDE, LIMIT_PIXELS);
    return PARITY_OK;
}

int random_name(char name[RANDOM_NAME_BYTES], struct error *err)
{
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) != 0)
        return error_set(err, PARITY_EIO, "cannot get random bytes: %s", strerror(errno));
    snprintf(name, RANDOM_NAME_BYTES, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return PARITY_OK;
}

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static int default_socket(bool create, char path[PATH_MAX], struct error *err)
{
    char directory[PATH_MAX - 16];
    const char *runtime = environment("XDG_RUNTIME_DIR");
    if (runtime)
        snprintf(directory, sizeof directory, "%s/parity", runtime);
    else
        snprintf(directory, sizeof directory, "/tmp/parity-%u", (unsigned)geteuid());
    snprintf(path, PATH_MAX, "%s/parity.sock", directory);

    if (create && mkdir(directory, 0700) != 0 && errno != EEXIST)
        return error_set(err, PARITY_EIO, "cannot create %s: %s", directory, strerror(errno));
    /* Anyone can make a directory of that name in /tmp, and pose as the daemon. */
    struct stat status;
    if (!runtime && lstat(directory, &status) == 0 &&
        (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077)))
        return error_set(err, PARITY_ECONNECT,
                         "%s is not a directory of yours alone; remove it or set PARITY_SOCKET", directory);
    return PARITY_OK;
}

int socket_address(const char *path, bool create, struct sockaddr_un *address, struct error *err)
{
    char fallback[PATH_MAX];
    if (!path)
        path = environment("PARITY_SOCKET");
    if (!path) {
        if (default_socket(create, fallback, err))
            return err->code;
        path = fallback;
    }
    if (!path[0])
        return error_set(err, PARITY_EINVAL, "the socket path is empty");
    if (strlen(path) >= sizeof address->sun_path)
        return error_set(err, PARITY_EINVAL, "the socket path is %zu bytes long, and the limit is %zu: %s",
                         strlen(path), sizeof address->sun_path - 1, path);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    copy_text(address->sun_path, sizeof address->sun_path, path);
    return PARITY_OK;
}
