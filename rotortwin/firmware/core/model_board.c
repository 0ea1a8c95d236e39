#include "model_board.h"

#include "model.h"

#define READ_OCTETS 512u

static const board_port *port;
static rtwin_link bench;
static uint32_t receiving_ticks, receiving_since;
static int filling; /* the first window takes longer than a period to arrive */
static int commissioning, has_learnt;

static uint32_t worth(uint32_t ticks, float per_tick)
{
    float exact = (float)ticks * per_tick;
    if (per_tick <= 0.0f) return 0;
    return exact < 4.0e9f ? (uint32_t)exact + 1u : 0xFFFFFFFFu; /* 0 would say "unknown" */
}

static void judge(uint32_t began)
{
    model_judgement judgement = model_judge();
    uint32_t ticks = port->ticks() - began;
    rtwin_verdict verdict;
    verdict.end = rtwin_window_end(&bench);
    verdict.label = judgement.label;
    verdict.confidence = judgement.confidence;
    verdict.has_severity = judgement.has_severity;
    verdict.severity = judgement.severity;
    verdict.compute_us = worth(ticks, port->microseconds_per_tick);
    rtwin_report(&bench, &verdict);
    if (port->instructions_per_tick > 0.0f)
        rtwin_send_cost(&bench, worth(ticks, port->instructions_per_tick),
                        worth(receiving_ticks, port->instructions_per_tick));
}

static void end_window(unsigned events)
{
    uint32_t now = port->ticks();
    receiving_ticks = filling ? 0 : receiving_ticks + (now - receiving_since);
    filling = 0;
    if (events & RTWIN_LEARN) {
        commissioning = 1;
        has_learnt |= model_commission();
    } else {
        judge(now);
        if (commissioning && !has_learnt)
            rtwin_log(&bench, "The commissioning was rejected: no window of it was steady and of use.");
        commissioning = has_learnt = 0;
    }
    receiving_ticks = 0;
    receiving_since = port->ticks();
}

static void take_sample(unsigned events)
{
    int16_t counts[MODEL_CHANNELS];
    uint16_t channel;
    if (events & RTWIN_FIRST) {
        for (channel = 0; channel < MODEL_CHANNELS; channel++)
            model_scale[channel] = rtwin_scale(&bench, channel);
        model_reset();
        commissioning = has_learnt = 0;
    }
    if (events & (RTWIN_FIRST | RTWIN_GAP)) filling = 1;
    for (channel = 0; channel < MODEL_CHANNELS; channel++)
        counts[channel] = (int16_t)rtwin_count(&bench, channel);
    model_add(counts);
    if (events & (RTWIN_LEARN | RTWIN_JUDGE)) end_window(events);
}

void board_run(const board_port *given)
{
    static rtwin_octet bytes[READ_OCTETS];
    uint16_t i, count;
    unsigned events;
    port = given;
    if (rtwin_init(&bench, &model_identity, 0, port->write, 0) != RTWIN_OK) return;
    while ((count = port->read(bytes, READ_OCTETS)) != 0) {
        receiving_since = port->ticks();
        for (i = 0; i < count; i++) {
            rtwin_feed(&bench, bytes[i]);
            if (bytes[i] & 0xFFu) continue; /* only a frame's end brings samples */
            while ((events = rtwin_next(&bench)) != 0) take_sample(events);
        }
        receiving_ticks += port->ticks() - receiving_since;
    }
}
