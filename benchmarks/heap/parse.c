/* An ordinary program that allocates a great deal: it parses one document many times with cJSON. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECORDS = 500 };

int main(int argc, char **argv)
{
    static char text[RECORDS * 256];
    int length = sprintf(text, "[");
    for (int i = 0; i < RECORDS; i++)
        length += sprintf(text + length,
                          "{\"id\":%d,\"name\":\"user %d\",\"active\":%s,\"score\":%d.5,\"tags\":"
                          "[\"red\",\"green\"],\"home\":{\"city\":\"town %d\",\"zip\":null}}%c",
                          i, i * 7919, i % 3 ? "true" : "false", i % 97, i % 31,
                          i + 1 < RECORDS ? ',' : ']');
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0; left--) {
        cJSON *document = cJSON_Parse(text);
        if (cJSON_GetArraySize(document) != RECORDS)
            return 1;
        cJSON_Delete(document);
    }
    return 0;
}
