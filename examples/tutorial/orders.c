#include "orders.h"

#include <cjson/cJSON.h>
#include <stdio.h>

double total_price(const char *json)
{
    cJSON *orders = cJSON_Parse(json);
    const cJSON *order;
    double total = 0;
    cJSON_ArrayForEach(order, orders) {
        const cJSON *price = cJSON_GetObjectItem(order, "price");
        if (cJSON_IsNumber(price))
            total += price->valuedouble;
        else
            fprintf(stderr, "an order has no price\n");
    }
    cJSON_Delete(orders);
    return total;
}
