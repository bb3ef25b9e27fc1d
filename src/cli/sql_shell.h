#pragma once

#include <string>

#include "cli/result_printer.h"
#include "cli/sql_link.h"
#include "cli/statement_splitter.h"
#include "server/signals.h"

namespace winnow {

// Runs a statement and prints its rows: on a terminal in a box and with a summary, and else as TSV.
// Its warnings go to standard error.
Result<Completion> RunAndPrint(SqlLink& link, const ScriptStatement& statement);

// Talks to the terminal until the user leaves. `interrupts` holds SIGINT, in every thread.
Result<void> RunShell(SqlLink& link, const SignalQueue& interrupts);

}  // namespace winnow
