#pragma once

namespace retort {

// From now on SIGINT, SIGTERM and SIGUSR1 only ask the run to stop. Another one, a second or more later,
// ends the process at once.
void watch_stop_signals();

// The signal that asked, or 0.
int stop_signal();

}  // namespace retort
