#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <system_error>
#include <tuple>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/sql_shell.h"

namespace winnow {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

// Reads what standard input has, and returns false at its end. A long statement is read on while
// its writer keeps up, until it has doubled, since a string in it may be scanned again after each
// read.
Result<bool> ReadMore(StatementSplitter& splitter, std::string& block) {
  const std::size_t before = splitter.pending_bytes();
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  do {
    const ssize_t got = ::read(STDIN_FILENO, block.data(), block.size());
    if (got == 0) return false;
    if (got < 0 && errno != EINTR) {
      return Fail(ErrorCode::kSystem, "cannot read standard input: {}",
                  std::generic_category().message(errno));
    }
    if (got > 0) splitter.Add({block.data(), static_cast<std::size_t>(got)});
  } while (before > kBlockBytes && splitter.pending_bytes() < 2 * before &&
           ::poll(&input, 1, 10) > 0);
  return true;
}

// Runs `text`, or else standard input, and stops at the first error.
Result<void> RunScript(SqlLink& link, const std::optional<std::string>& text) {
  const std::size_t bytes_max = DefaultSqlOptions().request_bytes_max;
  StatementSplitter splitter(link.dialect());
  if (text) splitter.Add(*text);
  std::string block(kBlockBytes, '\0');
  bool in_transaction = false;
  for (bool more = true; more;) {
    if (splitter.pending_bytes() > bytes_max) {
      return Fail(ErrorCode::kInvalidInput, "the statement after line {} is over the limit of {}",
                  splitter.line(), Counted(bytes_max, "byte"));
    }
    WINNOW_ASSIGN(more, text ? Result<bool>(false) : ReadMore(splitter, block));
    if (!more) splitter.End();
    while (const std::optional<ScriptStatement> statement = splitter.Next()) {
      const Result<Completion> done = RunAndPrint(link, *statement);
      if (!done) {
        const bool is_first_argument = text && statement->line == 1 && statement->column == 1;
        return Fail(is_first_argument ? done.error()
                                      : statement->Locate(done.error(), link.dialect()));
      }
      in_transaction = done->in_transaction;
    }
  }
  if (!in_transaction) return {};
  return Fail(ErrorCode::kInvalidInput,
              "the statements ended with no COMMIT, so their transaction was rolled back");
}

}  // namespace

Result<void> SqlCommand::Run() const {
  // SQL's text is UTF-8, whatever the user's locale.
  std::ignore = std::setlocale(LC_CTYPE, "C.UTF-8");
  std::optional<SignalQueue> interrupts;  // Before any thread starts.
  if (!statements && ::isatty(STDIN_FILENO) != 0) interrupts = SignalQueue{SIGINT};
  WINNOW_ASSIGN(const std::unique_ptr<SqlLink> link, SqlLink::Open(data_dir, dialect));
  const Result<void> done =
      interrupts ? RunShell(*link, *interrupts) : RunScript(*link, statements);
  const Result<void> closed = link->Close();
  return done ? closed : done;
}

}  // namespace winnow
