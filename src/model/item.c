#include "model/item.h"

int item_compare_places(const struct item *left, const struct item *right)
{
    int order = column_compare(&left->column, &right->column);
    if (order != 0) {
        return order;
    }
    if (left->timestamp != right->timestamp) {
        return COMPARE(right->timestamp, left->timestamp);
    }
    if (left->kind != right->kind) {
        return COMPARE(left->kind, right->kind);
    }
    return COMPARE(left->oldest_timestamp, right->oldest_timestamp);
}

int item_compare(const struct item *left, const struct item *right)
{
    int order = item_compare_places(left, right);
    return order != 0 ? order : COMPARE(right->stamp, left->stamp);
}
