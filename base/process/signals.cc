#include "base/process/signals.h"

#include <atomic>
#include <csignal>

namespace ablate {
namespace {

std::atomic<int> noted_signal = 0;
std::atomic<bool> reader_has_gone = false;

}  // namespace

void DeferInterrupts() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { noted_signal = signal; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);  // which launchers often send twice
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

bool Interrupted() { return noted_signal != 0; }

absl::Status InterruptedError() {
  return absl::CancelledError("interrupted; the same command carries on from here");
}

void DieIfInterrupted() {
  if (!Interrupted()) return;
  std::signal(noted_signal, SIG_DFL);
  std::raise(noted_signal);
}

// A handler, unlike SIG_IGN, does not pass to the programs that we start.
void SurviveClosedPipes() {
  std::signal(SIGPIPE, [](int) { reader_has_gone = true; });
}

bool ReaderHasGone() { return reader_has_gone; }

}  // namespace ablate
