/* A server that forks for each connection, in small. Each child takes a lock, allocates and exits.
 * It prints the CPU time of a child and its fork in microseconds, and the most KiB that the
 * recording's folder took. */
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN_PER_LOOK = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile kept;

static double cpu_us(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e6 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static long scratch_kib(void)
{
    const char *path = getenv("TALLY_RECORD");
    DIR *folder = path ? opendir(path) : NULL;
    long kib = 0;
    struct stat file;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode))
            kib += file.st_blocks / 2;
    if (folder)
        closedir(folder);
    return kib;
}

int main(int count, char **words)
{
    long children = count > 1 ? strtol(words[1], NULL, 10) : CHILDREN_PER_LOOK, most = 0;
    double before = cpu_us(RUSAGE_SELF);
    for (long i = 1; i <= children; i++) {
        if (!fork()) {
            pthread_mutex_lock(&lock);
            kept = malloc(8);
            pthread_mutex_unlock(&lock);
            exit(0);
        }
        wait(NULL);
        long kib = i % CHILDREN_PER_LOOK ? 0 : scratch_kib();
        most = kib > most ? kib : most;
    }
    printf("%.0f %ld\n",
           (cpu_us(RUSAGE_SELF) - before + cpu_us(RUSAGE_CHILDREN)) / (double)children, most);
}
