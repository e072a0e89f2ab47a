// A shop's order processing, for `run` to plant regressions in.
#include <algorithm>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tally/bench.h>
#include <unordered_map>
#include <vector>

namespace shop
{

struct Item {
    std::string product;
    int quantity;
};

struct Order {
    std::string customer;
    std::vector<Item> items;
};

struct Invoice {
    const Order *order;
    long cents;
};

class Catalogue
{
  public:
    void add(const std::string &product, long cents)
    {
        prices[product] = cents;
    }

    long price(const std::string &product) const
    {
        auto found = prices.find(product);
        return found == prices.end() ? 0 : found->second;
    }

  private:
    std::unordered_map<std::string, long> prices;
};

bool is_valid(const Order &order)
{
    return !order.items.empty() && order.items.front().quantity > 0;
}

long total(const Order &order, const Catalogue &catalogue)
{
    long cents = 0;
    for (const auto &item : order.items)
        cents += item.quantity * catalogue.price(item.product);
    return cents;
}

std::vector<Invoice> bill(const std::vector<Order> &orders, const Catalogue &catalogue)
{
    std::vector<Invoice> invoices;
    invoices.reserve(orders.size());
    for (const auto &order : orders)
        if (is_valid(order))
            invoices.push_back({&order, total(order, catalogue)});
    return invoices;
}

template <class Row> void keep_largest(std::vector<Row> &rows, long count)
{
    auto is_larger = [](const Row &a, const Row &b) { return a.cents > b.cents; };
    std::nth_element(rows.begin(), rows.begin() + count, rows.end(), is_larger);
    rows.erase(rows.begin() + count, rows.end());
}

void append_line(std::string &text, const Invoice &invoice)
{
    text += invoice.order->customer;
    text += ' ';
    text += std::to_string(invoice.cents);
    text += '\n';
}

std::string statement(const std::vector<Order> &orders, const Catalogue &catalogue)
{
    std::vector<Invoice> invoices = bill(orders, catalogue);
    keep_largest(invoices, 60);
    std::string text;
    for (const auto &invoice : invoices)
        append_line(text, invoice);
    return text;
}

} // namespace shop

TALLY_BENCH(day, b)
{
    auto product = [](int i) { return "warehouse/product-" + std::to_string(i % 150); };
    shop::Catalogue catalogue;
    std::vector<shop::Order> orders;
    for (int i = 0; i < 200; i++) {
        catalogue.add(product(i), 100 + i * 37 % 900);
        orders.push_back({"regular customer " + std::to_string(i),
                          {{product(i * 7), i % 10}, {product(i * 11), 2}, {product(i * 13), 1}}});
    }
    TALLY_LOOP(b)
        tally_keep(shop::statement(orders, catalogue));
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}
