/* One queue, which the ADC's interrupt fills. The chip's time passes while the task waits for it,
 * at most SPEED times as fast as the host's. The program ends at END_AT_MS, or with its port. */
#pragma once
#include <time.h>

#include "esp_adc/adc_continuous.h"
#include "freertos/FreeRTOS.h"

static struct QueueDefinition {
    size_t length, item_bytes, first, count;
    uint8_t items[LARGEST_ALLOCATION];
} the_queue;

static QueueHandle_t xQueueCreate(size_t length, size_t item_bytes)
{
    the_queue.length = length;
    the_queue.item_bytes = item_bytes;
    return length * item_bytes <= LARGEST_ALLOCATION ? &the_queue : NULL;
}

static BaseType_t xQueueSendFromISR(QueueHandle_t queue, const void *item, BaseType_t *has_woken)
{
    if (queue->count == queue->length) return pdFALSE;
    size_t place = (queue->first + queue->count++) % queue->length;
    memcpy(queue->items + place * queue->item_bytes, item, queue->item_bytes);
    *has_woken = pdTRUE;
    return pdTRUE;
}

/* A host that was busy for long does not catch up in a burst. */
static void keep_pace(void)
{
    static double lead_us;
    struct timespec clock;
    struct pollfd port = {0, 0, 0};
    long end_ms = setting("END_AT_MS", 0);
    fflush(stdout);
    if (poll(&port, 1, 0) > 0 || (end_ms && now_us - converter.start_us > 1000 * end_ms)) exit(0);
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double host_us = 1e6 * clock.tv_sec + clock.tv_nsec / 1e3;
    double ahead_us = (double)now_us / setting("SPEED", 1) - host_us;
    if (!lead_us || ahead_us < lead_us - 200000) lead_us = ahead_us;
    if (ahead_us > lead_us) usleep(ahead_us - lead_us);
}

static BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t ticks)
{
    int64_t until_us = now_us + 1000 * TICK_MS * (int64_t)ticks;
    while (next_interrupt_us() <= (queue->count ? now_us : until_us)) run_interrupt();
    if (!queue->count) now_us = until_us;
    keep_pace();
    if (!queue->count) return pdFALSE;
    memcpy(item, queue->items + queue->first * queue->item_bytes, queue->item_bytes);
    queue->first = (queue->first + 1) % queue->length;
    queue->count--;
    return pdTRUE;
}
