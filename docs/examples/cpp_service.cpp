// A C++ service: the handles have owners, and exceptions become answers. It prints the amount that
// each record holds.
#include <ackline.h>

#include <atomic>
#include <charconv>
#include <csignal>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace {

void book(std::string_view text) {
    long amount = 0;
    auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), amount);
    if (problem != std::errc() || end != text.data() + text.size())
        throw std::invalid_argument("the amount is not a number");
    if (!(std::cout << amount << '\n' << std::flush))
        throw std::runtime_error("cannot write the amount");
}

// An exception must not unwind through the library.
ackline_verdict handle(const ackline_record *record, void * /*state*/) noexcept {
    try {
        book({static_cast<const char *>(record->value), record->value_size});
        return ACKLINE_DONE;
    } catch (const std::invalid_argument &bad) {
        // A ticket can carry the reason, to the log and to the dead letter.
        const ackline_ticket ticket = ackline_take(record);
        ackline_reject(record->consumer, &ticket, 1, bad.what());
        return ACKLINE_REJECT;
    } catch (const std::exception &trouble) {
        std::cerr << trouble.what() << '\n';
        return ACKLINE_RETRY;
    }
}

void log_event(const ackline_event *event, void * /*context*/) noexcept {
    if (event->level <= ACKLINE_LEVEL_INFO)
        std::cerr << event->message << '\n';
}

std::atomic<ackline_consumer *> running;

void stop(int /*signal*/) {
    ackline_stop(running);
}

void release(ackline_consumer *consumer) {
    running = nullptr;
    ackline_free(consumer);
}

void serve(const char *path) {
    ackline_error error;
    auto check = [&error](ackline_status status) {
        if (status != ACKLINE_OK)
            throw std::runtime_error(error.message);
    };

    const std::unique_ptr<ackline_config, decltype(&ackline_config_free)> config(
        ackline_config_new(), ackline_config_free);
    ackline_config_on_event(config.get(), log_event, nullptr);
    check(ackline_config_load(config.get(), path, &error));

    ackline_consumer *opened = nullptr;
    check(ackline_open(config.get(), &opened, &error));
    const std::unique_ptr<ackline_consumer, decltype(&release)> consumer(opened, release);
    running = opened;
    std::signal(SIGTERM, stop);
    std::signal(SIGINT, stop);
    check(ackline_run(consumer.get(), handle, nullptr, &error));
}

} // namespace

int main() {
    try {
        serve("service.conf");
    } catch (const std::exception &failure) {
        std::cerr << "stopped: " << failure.what() << '\n';
        return 1;
    }
}
