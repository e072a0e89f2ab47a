/* Adds up a JSON array of orders, such as [{"price": 2.5}, {"price": 4}]. */
#ifndef ORDERS_H
#define ORDERS_H

/* The sum of the prices. An order without one is left out. */
double total_price(const char *json);

#endif
