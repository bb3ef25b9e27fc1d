// A line is a statement, and a run of lines for one table is a transaction.
#include <algorithm>

#include "base/ascii.h"
#include "doors/http/handlers.h"

namespace winnow::http {
namespace {

class BulkHandler final : public Handler {
 public:
  using Handler::Handler;

  Result<void> Start() override {
    if (std::ranges::all_of(body_, IsSpace)) {
      return Fail(ErrorCode::kInvalidInput, "there is no operation");
    }
    items_.Array();
    return NextLine();
  }

  void Refuse(const Error& error) override {
    if (line_ == 0) return Handler::Refuse(error);
    const std::size_t first_lost = batch_ ? batch_->first_line : line_;
    const std::string place =
        is_committing_ ? fmt::format("the commit of lines {} to {}", first_lost, batch_->last_line)
                       : fmt::format("line {}", line_);
    const std::string kept =
        has_committed_
            ? fmt::format("the lines before {} were committed, and no others", first_lost)
            : "nothing was committed";
    Report(error.code == ErrorCode::kDenied ? 403 : 500, line_ - first_lost + 1,
           fmt::format("{}: {}; {}", place, error.message, kept));
  }

 private:
  struct Lines {
    std::string table;
    std::size_t first_line;
    std::size_t last_line = 0;
    std::string last_id = "0";
    std::uint64_t created = 0;
    std::uint64_t updated = 0;
    std::uint64_t deleted = 0;
  };

  Result<void> NextLine() {
    while (next_ < body_.size()) {
      const std::string_view line = body_.substr(next_, body_.find('\n', next_) - next_);
      next_ += line.size() + 1;
      ++line_;
      if (!std::ranges::all_of(line, IsSpace)) return TakeLine(line);
      if (batch_) return Commit(&BulkHandler::NextLine);
    }
    if (batch_) return Commit(&BulkHandler::NextLine);
    Report(200, 0, "");
    return {};
  }

  Result<void> TakeLine(std::string_view line) {
    WINNOW_ASSIGN(const Json json, document_.Parse(line));
    WINNOW_ASSIGN(const std::vector<Member> members, json.Members());
    const std::optional<Verb> verb = members.size() == 1 ? VerbNamed(members[0].key) : std::nullopt;
    if (!verb) {
      return Fail(ErrorCode::kInvalidInput,
                  "expected an object with one key: insert, replace, update or delete");
    }
    WINNOW_TRY(PlanWrite(*verb, members[0].value, plan_));
    if (!batch_) return Begin();
    return SameWord(batch_->table, plan_.table) ? Write() : Commit(&BulkHandler::Begin);
  }

  Result<void> Begin() {
    // The status depends on the last line, so the reply is held until then, and is copied twice.
    WINNOW_TRY(held_.Resize(3 * items_.text().size(), "the reply"));
    batch_ = Lines{plan_.table, line_};
    return exchange_.Run(Sql("BEGIN"), [this](const Effect&) { return Write(); });
  }

  Result<void> Write() {
    return exchange_.Run(std::move(plan_.statement), [this](const Effect& effect) {
      Lines& batch = *batch_;
      batch.last_line = line_;
      (plan_.adds_row()              ? batch.created
       : plan_.verb == Verb::kUpdate ? batch.updated
                                     : batch.deleted) += effect.affected_rows;
      if (std::string id = plan_.IdOfRow(effect.last_insert_id); !id.empty()) {
        batch.last_id = std::move(id);
      }
      if (warning_.empty() && !effect.warnings.empty()) {
        warning_ = fmt::format("line {}: {}", line_, effect.warnings);
      }
      return NextLine();
    });
  }

  Result<void> Commit(Result<void> (BulkHandler::*next)()) {
    is_committing_ = true;
    return exchange_.Run(Sql("COMMIT"), [this, next](const Effect&) {
      const Lines batch = *std::exchange(batch_, std::nullopt);
      is_committing_ = false;
      has_committed_ = true;
      const bool creates = batch.created != 0 && batch.updated + batch.deleted == 0;
      items_.Object().Key("bulk").Object().Key("table").String(batch.table);
      items_.Key("_id").Raw(batch.last_id).Key("created").Count(batch.created);
      items_.Key("deleted").Count(batch.deleted).Key("updated").Count(batch.updated);
      items_.Key("result").String(creates ? "created" : "updated");
      items_.Key("status").Integer(creates ? 201 : 200).Close().Close();
      return (this->*next)();
    });
  }

  void Report(int status, std::size_t skipped_lines, std::string_view error) {
    JsonWriter& json = exchange_.reply().Restart(status).Object();
    json.Key("items").Raw(items_.Close().text());
    json.Key("current_line").Count(line_).Key("skipped_lines").Count(skipped_lines);
    json.Key("errors").Bool(!error.empty()).Key("error").String(error);
    if (!warning_.empty()) json.Key("warning").String(warning_);
  }

  const std::string_view body_ = exchange_.request().body;
  std::size_t next_ = 0;  // In the body.
  std::size_t line_ = 0;  // The number of the latest, from 1.
  JsonDocument document_{exchange_.memory()};
  WritePlan plan_;
  std::optional<Lines> batch_;
  bool is_committing_ = false;
  bool has_committed_ = false;
  JsonWriter items_;
  Reservation held_{exchange_.memory(), MemoryUse::kQueries};
  std::string warning_;  // The first.
};

}  // namespace

std::unique_ptr<Handler> NewBulkHandler(Exchange& exchange) {
  return std::make_unique<BulkHandler>(exchange);
}

}  // namespace winnow::http
