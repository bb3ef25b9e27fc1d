// The order of things: when a transaction begins and ends, and what a statement waits for.
#include "sql/session.h"

#include "base/guarded.h"
#include "base/random.h"
#include "base/text.h"
#include "expr/format.h"
#include "sql/backup.h"
#include "sql/bind_text.h"
#include "sql/binder.h"
#include "sql/common/limits.h"
#include "sql/definitions.h"
#include "sql/permissions.h"
#include "sql/select.h"
#include "sql/show.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

// A Start() ends in one call of Finish(), perhaps on another thread. That may destroy the session,
// so a call that can lead to it is the last thing that its caller does.
class SqlSession final : public Session {
 public:
  SqlSession(SqlEngine::State& engine, Visitor visitor)
      : engine_(engine),
        clock_(engine.store.runtime().clock),
        handle_(engine.sessions.Add(std::move(visitor))),
        random_(Random(handle_->id()).Next() ^ clock_.UnixTime().count()) {}
  ~SqlSession() override { engine_.sessions.Remove(*handle_); }

  [[nodiscard]] std::uint32_t id() const override { return handle_->id(); }
  [[nodiscard]] bool in_transaction() const override { return open_.has_value(); }
  [[nodiscard]] bool autocommit() const override { return memory_.variables.autocommit; }
  [[nodiscard]] std::size_t warning_count() const override { return memory_.warnings.size(); }

  void Execute(std::shared_ptr<const Statement> statement, std::vector<Value> parameters,
               std::function<void(Result<Outcome>)> done) override {
    engine_.statements.fetch_add(1, std::memory_order_relaxed);
    const Permission needed = PermissionFor(statement->body);
    const bool commits = open_ && std::holds_alternative<EndTransaction>(statement->body);
    handle_->BeginStatement(statement, statement->text, needed.role > Role::kRead || commits);
    request_ = {std::move(statement), std::move(parameters), std::move(done), Now(),
                random_.Next()};
    const Body& body = request_.statement->body;
    const Show* show = std::get_if<Show>(&body);
    if (show == nullptr || show->subject != Show::Subject::kWarnings) memory_.warnings.clear();
    if (handle_->identity().role < needed.role) {
      return Finish(handle_->identity().Deny(needed.role, needed.action));
    }
    if (request_.parameters.size() != request_.statement->parameters) {
      return Finish(Fail(ErrorCode::kInvalidInput, "the statement has {}, and was given {}",
                         Counted(request_.statement->parameters, "parameter"),
                         Counted(request_.parameters.size(), "value")));
    }
    std::visit([this](const auto& kind) { Start(kind); }, body);
  }

  Result<std::vector<ResultColumn>> Describe(const Statement& statement) override {
    return Guarded([&]() -> Result<std::vector<ResultColumn>> {
      WINNOW_TRY(handle_->identity().Require(Role::kRead, "a statement"));
      if (std::holds_alternative<Backup>(statement.body)) return BackupColumns();
      if (const Show* show = std::get_if<Show>(&statement.body)) return ColumnsOf(*show);
      const Select* select = std::get_if<Select>(&statement.body);
      if (select == nullptr) return {};
      // With no transaction, so that it takes no snapshot for one.
      return ColumnsOf({engine_, *handle_, memory_, statement, {}, nullptr, Now(), 0}, *select);
    });
  }

  void Cancel() override { handle_->Cancel(); }

  void LogIn(Identity identity) override { handle_->LogIn(std::move(identity)); }

  void Reset() override {
    open_.reset();
    next_mode_.reset();
    memory_ = {};
  }

 private:
  struct Request {
    std::shared_ptr<const Statement> statement;
    std::vector<Value> parameters;
    std::function<void(Result<Outcome>)> done;
    std::int64_t now = 0;
    std::uint64_t seed = 0;
  };

  struct OpenTransaction {
    std::shared_ptr<Transaction> transaction;
    bool read_only = false;
    bool ends_with_statement = false;
    std::vector<std::pair<std::string, std::size_t>> savepoints;
  };

  [[nodiscard]] std::int64_t Now() const {
    return std::chrono::duration_cast<std::chrono::seconds>(clock_.UnixTime()).count();
  }

  Context context() {
    return {engine_,
            *handle_,
            memory_,
            *request_.statement,
            request_.parameters,
            open_ ? open_->transaction.get() : nullptr,
            request_.now,
            request_.seed};
  }

  void Finish(Result<Outcome> outcome, bool goes_on = false) {
    if (!outcome) outcome = Fail(handle_->NoteFailure(std::move(outcome.error())));
    if (!goes_on) handle_->EndStatement();
    const auto done = std::exchange(request_, {}).done;
    done(std::move(outcome));
  }

  void FinishWith(Result<void> result) {
    Finish(result ? Result<Outcome>(Outcome{}) : Fail(std::move(result.error())));
  }

  // Transactions.

  [[nodiscard]] TransactionMode NextMode() const {
    return next_mode_.value_or(memory_.variables.mode);
  }

  void Open(bool ends_with_statement) {
    const TransactionMode mode = NextMode();
    open_ = {engine_.store.Begin(mode.isolation), mode.read_only, ends_with_statement, {}};
    next_mode_.reset();
    handle_->Watch(open_->transaction);
  }

  // Commits what is pending, if anything is, and then calls next() unless that failed.
  template <class Next>
  void CommitThen(Next next) {
    if (!open_) return next();
    open_->transaction->Commit([this, next](Result<void> committed) {
      open_.reset();
      if (!committed) return FinishWith(std::move(committed));
      next();
    });
  }

  void Start(const Begin& begin) {
    CommitThen([this, &begin] {
      FinishWith(Guarded([&]() -> Result<void> {
        Open(false);
        open_->read_only = begin.read_only.value_or(open_->read_only);
        if (begin.takes_snapshot) open_->transaction->Tables();  // A first read.
        return {};
      }));
    });
  }

  void Start(const EndTransaction& end) {
    if (!end.commit) open_.reset();
    CommitThen([this] { FinishWith({}); });
  }

  Result<void> Perform(const Savepoint& savepoint) {
    const bool sets = savepoint.action == Savepoint::Action::kSet;
    if (sets && !open_ && autocommit()) return {};  // Its transaction ends with this statement.
    if (sets && !open_) Open(false);
    const auto has_name = [&](const auto& one) { return one.first == savepoint.name; };
    if (!open_ || (!sets && std::ranges::none_of(open_->savepoints, has_name))) {
      return Fail(ErrorCode::kInvalidInput, "there is no savepoint {}",
                  QuotedExcerpt(savepoint.name));
    }
    auto& savepoints = open_->savepoints;
    const auto found = std::ranges::find_if(savepoints, has_name);
    if (savepoint.action == Savepoint::Action::kRelease) {
      savepoints.erase(found, savepoints.end());
    } else if (savepoint.action == Savepoint::Action::kRollBackTo) {
      open_->transaction->RollBackTo(found->second);
      savepoints.erase(found + 1, savepoints.end());
    } else {
      std::erase_if(savepoints, has_name);
      if (savepoints.size() == kSavepointsMax) {
        return Fail(ErrorCode::kInvalidInput, "the limit of {} savepoints is passed",
                    WithCommas(kSavepointsMax));
      }
      savepoints.emplace_back(savepoint.name, open_->transaction->Mark());
    }
    return {};
  }

  // Writes.

  template <OneOf<Insert, Update, Delete, Definition> Kind>
  void Start(const Kind& write) {
    if (open_ ? open_->read_only : NextMode().read_only) {
      return FinishWith(Fail(ErrorCode::kInvalidInput, "the transaction is READ ONLY"));
    }
    if constexpr (std::same_as<Kind, Definition>) {
      CommitThen([this, &write] { RunWrite(write, true); });
    } else {
      RunWrite(write, autocommit());
    }
  }

  template <class Kind>
  void RunWrite(const Kind& write, bool commits) {
    Result<void> opened = Guarded([&]() -> Result<void> {
      if (!open_) Open(commits);
      return {};
    });
    if (!opened) return FinishWith(std::move(opened));
    open_->transaction->Run(
        [this, &write] {
          return Guarded([&]() -> Result<void> {
            WINNOW_TRY(handle_->stop().Check());
            WINNOW_ASSIGN(written_, Write(context(), write));
            return handle_->stop().Check();
          });
        },
        [this](Result<void> result) { EndWrite(std::move(result)); });
  }

  void EndWrite(Result<void> result) {
    if (result && open_->ends_with_statement) return CommitThen([this] { FinishWrite(); });
    if (result) return FinishWrite();
    if (open_->ends_with_statement) {
      open_.reset();
    } else if (result.error().code == ErrorCode::kConflict) {
      open_.reset();  // Its locks are what another is waiting for.
      result = FailWithin(result.error(), "the transaction was rolled back");
    }
    FinishWith(std::move(result));
  }

  void FinishWrite() {
    if (written_.ids) memory_.last_insert_ids = std::move(*written_.ids);
    Finish(Outcome{nullptr, written_.rows, written_.last_id});
  }

  // Reads.

  void Start(const Select& select) {
    if (!open_) return Read(select);
    open_->transaction->PrepareToRead([this, &select](Result<void> ready) {
      ready ? Read(select) : FinishWith(std::move(ready));
    });
  }

  void Read(const Select& select) {
    const bool reads_table = !select.from.table.empty() && !select.is_of_catalog;
    Result<Outcome> outcome = Guarded([&]() -> Result<Outcome> {
      if (reads_table && !open_ && !autocommit() &&
          NextMode().isolation == Isolation::kRepeatableRead) {
        Open(false);
      }
      WINNOW_ASSIGN(std::unique_ptr<RowStream> rows, RunSelect(context(), select));
      return Outcome{std::move(rows)};
    });
    const bool goes_on = reads_table && outcome;
    Finish(std::move(outcome), goes_on);
  }

  void Start(const Show& show) {
    Finish(Guarded([&]() -> Result<Outcome> {
      WINNOW_ASSIGN(Listing listing, RunShow(context(), show));
      return Outcome{StreamOf(std::move(listing))};
    }));
  }

  void Start(const CallKeywords& call) {
    Finish(Guarded([&]() -> Result<Outcome> {
      WINNOW_ASSIGN(Listing listing, RunKeywords(context(), call));
      return Outcome{StreamOf(std::move(listing))};
    }));
  }

  // The session and the server.

  Result<Variables> Evaluate(const Set& set) {
    const Context bound = context();
    Binder binder(bound);
    Variables variables = memory_.variables;
    if (set.next_transaction_only) {
      if (open_) return Fail(ErrorCode::kInvalidInput, "SET TRANSACTION must come before BEGIN");
      variables.mode = NextMode();
    }
    for (const Setting& setting : set.settings) {
      std::optional<Value> value;
      if (setting.value.kind != Node::Kind::kDefault) {
        WINNOW_ASSIGN(value, binder.SettingValue(setting.value));
      }
      WINNOW_TRY(SetVariable(variables, setting.name, value));
    }
    return variables;
  }

  void Start(const Set& set) {
    const Result<Variables> variables = Guarded([&] { return Evaluate(set); });
    if (!variables) return FinishWith(Fail(variables.error()));
    if (set.next_transaction_only) {
      next_mode_ = variables->mode;
      return FinishWith({});
    }
    const auto assign = [this, wanted = *variables] {
      memory_.variables = wanted;
      FinishWith({});
    };
    if (variables->autocommit && !autocommit()) return CommitThen(assign);
    assign();
  }

  template <OneOf<Nothing, Savepoint, Use, Kill, LockTables> Kind>
  void Start(const Kind& statement) {
    FinishWith(Guarded([&] { return Perform(statement); }));
  }

  static Result<void> Perform(const Nothing&) { return {}; }

  // mysqldump sends it, and writes it into every dump.
  Result<void> Perform(const LockTables&) {
    context().Warn("LOCK TABLES takes no lock: use a transaction");
    return {};
  }

  Result<void> Perform(const Use& use) {
    memory_.database = use.database;
    return {};
  }

  Result<void> Perform(const Kill& kill) {
    const Context bound = context();
    WINNOW_ASSIGN(const std::uint64_t id, Binder(bound).Count(kill.session, "a connection's id"));
    const Result<void> killed = engine_.sessions.Kill(id, kill.query_only, handle_->identity());
    return killed ? killed : Fail(ErrorCode::kInvalidInput, "{}", killed.error().message);
  }

  // Calls start(done), and finishes when that is done or the statement is cancelled.
  template <class Work>
  void WaitFor(const Work& start) {
    const std::shared_ptr<SessionHandle> handle = handle_;
    const Done done = handle->UnlessCancelled([this](Result<void> r) { FinishWith(std::move(r)); });
    if (handle->stop().stopped())
      return done(Fail(ErrorCode::kCancelled, "the wait was cancelled"));
    start(done);
  }

  void Start(const Flush& flush) {
    const Result<std::string> name = Guarded([&] { return context().TableName(flush.table); });
    if (!name) return FinishWith(Fail(name.error()));
    WaitFor([&store = engine_.store, &name](const Done& done) { store.Flush(*name, done); });
  }

  void Start(const Optimize& optimize) {
    const Result<Optimization> work = Guarded([&] { return BindOptimize(context(), optimize); });
    if (!work) return FinishWith(Fail(work.error()));
    const auto start = [&store = engine_.store, &work](const Done& done) {
      store.Optimize(work->table, work->segments, done);
    };
    if (work->waits) return WaitFor(start);
    start([](const Result<void>&) {});  // SHOW STATUS has any failure.
    FinishWith({});
  }

  void Start(const Backup& backup) {
    const Result<void> begun = Guarded([&]() -> Result<void> {
      WINNOW_ASSIGN(const std::string folder, BindBackup(context(), backup));
      engine_.backups().Post([this, folder] {
        Finish(Guarded([&]() -> Result<Outcome> {
          WINNOW_ASSIGN(Listing listing, RunBackup(engine_, folder, handle_->stop()));
          return Outcome{StreamOf(std::move(listing))};
        }));
      });
      return {};
    });
    if (!begun) FinishWith(begun);
  }

  SqlEngine::State& engine_;
  const Clock& clock_;
  const std::shared_ptr<SessionHandle> handle_;
  Random random_;
  SessionMemory memory_;
  std::optional<TransactionMode> next_mode_;
  std::optional<OpenTransaction> open_;
  Request request_;
  Written written_;
};

}  // namespace
}  // namespace winnow::sql

namespace winnow {

std::unique_ptr<Session> SqlEngine::NewSession(Visitor visitor) {
  return std::make_unique<sql::SqlSession>(*state_, std::move(visitor));
}

}  // namespace winnow
