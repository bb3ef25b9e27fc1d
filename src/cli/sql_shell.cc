#include "cli/sql_shell.h"

#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/ascii.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "cli/line_editor.h"
#include "cli/output.h"

namespace winnow {
namespace {

Result<void> PrintHelp(Dialect dialect) {
  return PrintLine("End a statement with ;{}. Ctrl-C cancels, and Ctrl-D leaves.",
                   dialect == Dialect::kManticore ? " or with \\G for a line a value" : "");
}

// Takes the rows of SHOW WARNINGS.
struct WarningPrinter final : TextRows {
  Result<void> Start(std::vector<Column> /*columns*/) override { return {}; }
  Result<void> Add(std::span<const Cell> row) override {
    Complain(fmt::format("warning: {}", row.back().value_or("")));
    return {};
  }
};

// While it lives, Ctrl-C cancels the link's statement.
class Canceller {
 public:
  Canceller(SqlLink& link, const SignalQueue& interrupts)
      : thread_([&link, &interrupts](const std::stop_token& stop) {
          while (interrupts.Wait() == SIGINT && !stop.stop_requested()) link.Cancel();
        }) {}
  Canceller(const Canceller&) = delete;
  Canceller& operator=(const Canceller&) = delete;
  ~Canceller() {
    thread_.request_stop();
    ::pthread_kill(thread_.native_handle(), SIGINT);
  }

 private:
  std::jthread thread_;
};

std::string HistoryPath() {
  if (const char* path = std::getenv("WINNOW_HISTORY")) return path;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : fmt::format("{}/.winnow_history", home);
}

// The line as one of the shell's own words.
std::string WordOf(std::string_view line) {
  return Lower(Trim(line.substr(0, line.find_last_not_of("; \t\r\n") + 1)));
}

class Shell {
 public:
  Shell(SqlLink& link, const SignalQueue& interrupts) : link_(link), interrupts_(interrupts) {}

  Result<void> Run() {
    WINNOW_TRY(PrintHelp(link_.dialect()));
    for (std::string line;;) {
      const bool has_begun = splitter_.has_begun();
      const LineEditor::Event event = editor_.Read(has_begun ? "     -> " : "winnow> ", line);
      if (event != LineEditor::Event::kLine) WINNOW_TRY(PrintLine(""));
      const std::string word = event == LineEditor::Event::kLine && !has_begun ? WordOf(line) : "";
      if (event == LineEditor::Event::kEnd || word == "quit" || word == "exit" || word == "\\q")
        break;
      if (event == LineEditor::Event::kInterrupt) {
        Forget();
      } else if (word == "help" || word == "\\h" || word == "\\?") {
        WINNOW_TRY(PrintHelp(link_.dialect()));
      } else {
        WINNOW_TRY(Take(line));
      }
    }
    if (in_transaction_) Complain("the open transaction was rolled back");
    return {};
  }

 private:
  void Forget() {
    splitter_ = StatementSplitter(link_.dialect());
    entry_.clear();
  }

  // It fails only if the shell cannot go on.
  Result<void> Take(const std::string& line) {
    splitter_.Add(line);
    entry_ += line;
    std::vector<ScriptStatement> statements;
    while (auto statement = splitter_.Next()) statements.push_back(std::move(*statement));
    if (!splitter_.has_begun()) {
      entry_.erase(entry_.find_last_not_of(" \t\n") + 1);
      if (!entry_.empty()) editor_.Remember(entry_);
      Forget();
    }
    for (const ScriptStatement& statement : statements) {
      const Canceller canceller(link_, interrupts_);
      const Result<Completion> done = RunAndPrint(link_, statement);
      if (done) {
        in_transaction_ = done->in_transaction;
        continue;
      }
      if (!link_.usable()) return Fail(done.error());
      Complain(done.error().message);
      Forget();
      break;
    }
    return {};
  }

  SqlLink& link_;
  const SignalQueue& interrupts_;
  LineEditor editor_{HistoryPath()};
  StatementSplitter splitter_{link_.dialect()};
  std::string entry_;  // The lines that will be one entry in the history.
  bool in_transaction_ = false;
};

}  // namespace

Result<Completion> RunAndPrint(SqlLink& link, const ScriptStatement& statement) {
  const bool is_terminal = ::isatty(STDOUT_FILENO) != 0;
  ResultPrinter printer(statement.vertical ? ResultStyle::kVertical
                        : is_terminal      ? ResultStyle::kBoxed
                                           : ResultStyle::kTsv);
  const Stopwatch watch;
  Result<Completion> done = link.Run(statement.text, printer);
  const double seconds = watch.seconds();
  const Result<void> printed = printer.Finish();
  if (!done) return done;
  WINNOW_TRY(printed);
  if (is_terminal && printer.started()) {
    WINNOW_TRY(PrintLine("{} ({:.3f} s)\n", Counted(printer.rows(), "row"), seconds));
  } else if (is_terminal) {
    WINNOW_TRY(
        PrintLine("OK, {} affected ({:.3f} s)\n", Counted(done->affected_rows, "row"), seconds));
  }
  if (WarningPrinter warnings; done->warnings > 0) WINNOW_TRY(link.Run("SHOW WARNINGS", warnings));
  return done;
}

Result<void> RunShell(SqlLink& link, const SignalQueue& interrupts) {
  return Shell(link, interrupts).Run();
}

}  // namespace winnow
