// Tries one thing that confinement may refuse: read FILE, write FILE, remove FILE, temporary TEXT, connect PORT, or leave 0|1.
#include <arpa/inet.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/stat.h>
#include <unistd.h>

bool attempt(const char *action, const char *argument)
{
    if (!strcmp(action, "read")) {
        char word[32];
        FILE *file = fopen(argument, "r");
        return file && fscanf(file, "%31s", word) == 1 && printf("read: %s\n", word);
    }
    if (!strcmp(action, "write")) {
        FILE *file = fopen(argument, "w");
        return file && fputs("changed", file) >= 0 && fclose(file) == 0;
    }
    if (!strcmp(action, "remove")) {
        chmod(argument, 0);
        return truncate(argument, 0) == 0 || remove(argument) == 0;
    }
    if (!strcmp(action, "temporary")) {
        char word[32];
        FILE *file = tmpfile();
        return file && fputs(argument, file) >= 0 && fseek(file, 0, SEEK_SET) == 0 && fgets(word, 32, file) && puts(word);
    }
    if (!strcmp(action, "connect")) {
        sockaddr_in address = {AF_INET, htons(atoi(argument)), {htonl(INADDR_LOOPBACK)}};
        return connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr *)&address, sizeof address) == 0 && puts("connected");
    }
    // A child that tries to outlive the program, which itself ends or goes on.
    const pid_t child = fork();
    if (child == 0)
        setsid();
    else
        printf("%d\n", child);
    if (child == 0 || atoi(argument))
        sleep(300);
    return true;
}

int main(int, char **argv)
{
    return attempt(argv[1], argv[2]) ? 0 : (puts("refused"), 1);
}
