#include "doors/postgres/door.h"

#include <atomic>
#include <optional>
#include <random>

#include "base/guarded.h"
#include "doors/postgres/copy_reader.h"
#include "doors/postgres/extended.h"
#include "doors/postgres/login.h"
#include "doors/postgres/replies.h"
#include "doors/postgres/row_encoder.h"
#include "doors/postgres/startup.h"
#include "net/visitor.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

// A turn may have this many steps of a statement, however long they take, so that a short statement
// and its Sync are answered in one write.
constexpr std::size_t kStepsGranted = 4;

using State = pg::Progress::State;

// A portal that is running.
struct Execution {
  Execution(std::shared_ptr<pg::Portal> running, const pg::Environment& environment)
      : portal(std::move(running)), encoder(*portal, environment) {}

  const std::shared_ptr<pg::Portal> portal;
  RowEncoder encoder;
  std::optional<CopyReader> copy_in;
  pg::Progress progress;
  std::size_t next_row = 0;  // Of those.
  bool is_announced = false;
};

// A simple query.
struct Script {
  std::vector<std::shared_ptr<const pg::Parsed>> statements;
  std::size_t next = 0;
  std::optional<std::string> last_tag;  // It waits for the commit.
  std::string text;  // A copy, made before a COPY reads over the input that holds it.
};

}  // namespace

class PostgresDoor::Client final : public Conversation {
 public:
  Client(PostgresDoor& door, Peer& peer)
      : door_(door), peer_(peer), reader_(door.memory_, door.request_bytes_max_) {}
  ~Client() override {
    if (session_ != nullptr) door_.Withdraw(*session_);
  }

  Step Advance(Turn& turn) override {
    turn_ = &turn;
    steps_ = 0;
    for (;;) {
      const Result<Pause> pause = Guarded([this] { return Proceed(); });
      if (!pause && session_ == nullptr) return HangUp(pause.error());
      if (!pause) {
        Refuse(pause.error());
      } else if (const Pause step = *pause) {
        return *step;
      }
      if (turn.full()) return Step::kYield;
    }
  }

  void Interrupt() override {
    if (has_session_) session_->Cancel();
  }

  [[nodiscard]] bool is_holding() const override {
    return session_ != nullptr &&
           (execution_ || session_->status() != pg::TransactionStatus::kIdle);
  }
  [[nodiscard]] bool is_receiving() const override { return reader_.is_counted(); }

  std::string Farewell(const Error& why) override {
    std::string out;
    const char* const state = why.code == ErrorCode::kDenied ? "28000" : "25P03";
    Replies(out).Report("FATAL", why.diagnosis ? why : pg::Raise(state, "{}", why.message).value());
    return out;
  }

 private:
  Result<Pause> Proceed() {
    if (session_ == nullptr) return login_ ? ContinueLogin() : Start();
    if (is_syncing_) return ContinueSync();
    if (execution_) return ContinueExecution(*execution_);
    const std::string_view input = turn_->input.text();
    const bool has_work = script_ || (!input.empty() && Request{input[0]} != Request::kSync);
    if (has_work && MustYield()) return Step::kYield;
    return script_ ? ContinueScript(*script_) : Receive();
  }

  [[nodiscard]] bool MustYield() const { return steps_ >= kStepsGranted && turn_->over(); }
  Replies replies() { return Replies(turn_->output); }

  Step HangUp(const Error& error) {
    replies().Report("FATAL", error);
    return Step::kClose;
  }

  // The rest of a simple query is dropped, and otherwise the messages up to the next Sync.
  void Refuse(const Error& error) {
    SendNotices();
    replies().Report("ERROR", error, execution_ ? execution_->portal->source() : source_);
    execution_.reset();
    session_->Abort();
    if (script_ || is_syncing_) {
      BecomeReady();
    } else {
      skips_to_sync_ = true;
    }
  }

  void SendNotices() {
    for (const pg::Notice& notice : session_->TakeNotices()) {
      replies().Report(notice.severity, notice.what);
    }
  }

  void SendSettings() {
    for (const auto& [name, value] : session_->TakeChangedSettings())
      replies().Setting(name, value);
  }

  void BecomeReady() {
    script_.reset();
    is_syncing_ = false;
    SendSettings();
    replies().Ready(session_->status());
  }

  Result<Pause> Start() {
    WINNOW_ASSIGN(std::optional<Startup> startup, ReadStartup(turn_->input));
    if (!startup) return Step::kRead;
    if (const auto* cancel = std::get_if<CancelRequest>(&*startup)) {
      door_.Cancel(cancel->session, cancel->secret);
      return Step::kClose;
    }
    auto* const request = std::get_if<SessionRequest>(&*startup);
    if (request == nullptr) return AnswerEncryption(std::get<EncryptionRequest>(*startup));
    if (peer_.tls() == Tls::kRequired) return pg::Raise("28000", "{}", kTlsIsRequired);
    if (request->is_newer || !request->extensions.empty()) {
      replies().OfferOlderProtocol(request->extensions);
    }
    options_ = std::move(request->options);
    if (!door_.users_.RequireLogin()) return OpenSession(Identity::Anyone());
    login_.emplace(door_.users_, peer_, options_.user, turn_->output);
    return Pause();
  }

  Pause AnswerEncryption(EncryptionRequest request) {
    const bool starts =
        request.is_tls && peer_.tls() != Tls::kUnavailable && peer_.tls() != Tls::kOn;
    turn_->output += starts ? 'S' : 'N';
    if (!starts) return {};
    peer_.StartTls();
    return Step::kRead;
  }

  Result<Pause> ContinueLogin() {
    WINNOW_ASSIGN(std::optional<Identity> identity, login_->Continue(turn_->input, turn_->output));
    if (!identity) return Step::kRead;
    login_.reset();
    return OpenSession(std::move(*identity));
  }

  Result<Pause> OpenSession(Identity identity) {
    replies().Authenticated();
    options_.visitor = VisitorOf(peer_, Protocol::kPostgres, std::move(identity));
    options_.wake = [&peer = peer_] { peer.Resume(); };
    WINNOW_ASSIGN(auto session, pg::Session::Open(door_.engine_, std::move(options_)));
    const std::uint32_t secret = door_.Enrol(*session);
    session_ = std::move(session);
    has_session_ = true;
    peer_.Admit();
    SendSettings();
    replies().CancelKey(session_->id(), secret);
    BecomeReady();
    return Pause();
  }

  Result<Pause> Receive() {
    source_ = {};
    const Result<std::optional<Message>> next = reader_.Next(turn_->input);
    if (!next) return HangUp(next.error());
    const std::optional<Message>& message = *next;
    if (!message) return Step::kRead;
    if (message->type == Request::kTerminate) return Step::kClose;
    if (message->type == Request::kSync) {
      skips_to_sync_ = false;
      BeginSync();
    } else if (!skips_to_sync_) {
      WINNOW_TRY(Dispatch(*message));
    }
    return Pause();
  }

  Result<void> Dispatch(const Message& message) {
    const Request type = message.type;
    // Output is sent whenever the input runs out. A COPY that has failed leaves the others behind.
    if (type == Request::kFlush || type == Request::kCopyData || type == Request::kCopyDone ||
        type == Request::kCopyFail) {
      return {};
    }
    if (type == Request::kQuery || type == Request::kFunctionCall) script_.emplace();
    if (!message.body) return Fail(message.body.error());
    const FieldReader fields(*message.body);
    switch (type) {
      case Request::kQuery:
        return BeginScript(fields);
      case Request::kParse:
        ++steps_;
        return AnswerParse(fields, *session_, replies(), source_);
      case Request::kBind:
        return AnswerBind(fields, *session_, replies());
      case Request::kDescribe:
        return AnswerDescribe(fields, *session_, replies());
      case Request::kExecute:
        return Execute(fields);
      case Request::kClose:
        return AnswerClose(fields, *session_, replies());
      default:
        return pg::Unsupported("the function call protocol");
    }
  }

  Result<void> BeginScript(FieldReader fields) {
    source_ = fields.String();
    WINNOW_TRY(fields.Finish());
    session_->CloseStatement("");
    WINNOW_ASSIGN(script_.emplace().statements,
                  pg::ParseScript(source_, session_->memory(), session_->limits()));
    return {};
  }

  Result<Pause> ContinueScript(Script& script) {
    if (script.statements.empty()) {
      replies().Send(Signal::kEmptyQuery);
      BeginSync();
      return Pause();
    }
    WINNOW_ASSIGN(std::shared_ptr<pg::Portal> portal,
                  session_->BindSimple(std::move(script.statements[script.next++]),
                                       script.statements.size() == 1));
    WINNOW_TRY(BeginExecution(std::move(portal), 0));
    return Pause();
  }

  Result<void> Execute(FieldReader fields) {
    const std::string_view name = fields.String();
    const std::int32_t rows_max = fields.Int32();
    WINNOW_TRY(fields.Finish());
    WINNOW_ASSIGN(std::shared_ptr<pg::Portal> portal, session_->FindPortal(name));
    if (!portal->description().is_empty) {
      const bool is_limited = rows_max > 0 && portal->copy() == nullptr;
      return BeginExecution(std::move(portal), is_limited ? rows_max : 0);
    }
    replies().Send(Signal::kEmptyQuery);
    return {};
  }

  Result<void> BeginExecution(std::shared_ptr<pg::Portal> portal, std::uint64_t rows_max) {
    execution_.emplace(portal, session_->environment());
    return session_->Execute(std::move(portal), rows_max);
  }

  Result<Pause> ContinueExecution(Execution& run) {
    const State state = run.progress.state;
    SendNotices();
    if (run.progress.rows.rows > 0 || (state != State::kMore && state != State::kWaiting)) {
      Announce(run);
    }
    for (; run.next_row < run.progress.rows.rows; ++run.next_row) {
      if (turn_->full()) return Step::kYield;
      WINNOW_TRY(run.encoder.Add(run.progress.rows, run.next_row, turn_->output));
    }
    if (state == State::kDone || state == State::kSuspended) {
      EndExecution(run);
      return Pause();
    }
    if (state == State::kWantsRows && run.copy_in) return FeedCopy(run, *run.copy_in);
    if (MustYield()) return Step::kYield;
    ++steps_;
    WINNOW_ASSIGN(run.progress, session_->Advance());
    run.next_row = 0;
    if (run.progress.state == State::kWaiting) return Step::kWait;
    return Pause();
  }

  // It waits for the first row, so that an early failure is an error and nothing else.
  void Announce(Execution& run) {
    if (std::exchange(run.is_announced, true)) return;
    const pg::Copy* const copy = run.portal->copy();
    if (copy == nullptr) {
      const pg::Description& description = run.portal->description();
      if (script_ && description.columns) replies().Columns(description, run.portal->binary());
      return;
    }
    replies().BeginCopy(*copy);
    if (!copy->is_in) {
      run.encoder.BeginCopy(turn_->output);
      return;
    }
    run.copy_in.emplace(*copy, *session_, door_.request_bytes_max_);
    if (!script_) return;
    script_->text = source_;
    source_ = script_->text;
  }

  Result<Pause> FeedCopy(Execution& run, CopyReader& copy) {
    WINNOW_ASSIGN(const bool has_supplied, copy.Supply());
    if (has_supplied) {
      run.progress.state = State::kMore;
      return Pause();
    }
    const Result<std::optional<Message>> next = reader_.Next(turn_->input);
    if (!next) return HangUp(next.error());
    const std::optional<Message>& message = *next;
    if (!message) return Step::kRead;
    if (message->type == Request::kTerminate) return Step::kClose;
    if (Result<void> taken = TakeCopyMessage(*message, copy); !taken) {
      return copy.AtLine(std::move(taken.error()));
    }
    return Pause();
  }

  static Result<void> TakeCopyMessage(const Message& message, CopyReader& copy) {
    if (!message.body) return Fail(message.body.error());
    switch (message.type) {
      case Request::kCopyData:
        return copy.Add(*message.body);
      case Request::kCopyDone:
        copy.End();
        return {};
      case Request::kCopyFail: {
        FieldReader fields(*message.body);
        const std::string_view why = fields.String();
        WINNOW_TRY(fields.Finish());
        return pg::Raise("57014", "COPY from stdin failed: {}", why);
      }
      case Request::kFlush:
      case Request::kSync:  // A driver sends these before it knows that the statement is a COPY.
        return {};
      default:
        return pg::Raise("08P01", "unexpected message type 0x{:02X} during COPY from stdin",
                         static_cast<int>(message.type));
    }
  }

  void EndExecution(Execution& run) {
    if (const pg::Copy* copy = run.portal->copy(); copy != nullptr && !copy->is_in) {
      run.encoder.EndCopy(turn_->output);
      replies().Send(Signal::kCopyDone);
    }
    const bool ends_script = script_ && script_->next == script_->statements.size();
    if (ends_script) {
      script_->last_tag = std::move(run.progress.tag);
    } else if (run.progress.state == State::kSuspended) {
      replies().Send(Signal::kPortalSuspended);
    } else {
      replies().Complete(run.progress.tag);
    }
    execution_.reset();
    if (ends_script) BeginSync();
  }

  void BeginSync() {
    is_syncing_ = true;
    session_->Sync();
  }

  Result<Pause> ContinueSync() {
    WINNOW_ASSIGN(const pg::Progress progress, session_->Advance());
    if (progress.state == State::kWaiting) return Step::kWait;
    if (progress.state != State::kDone) return turn_->over() ? Pause(Step::kYield) : Pause();
    SendNotices();
    if (script_ && script_->last_tag) replies().Complete(*script_->last_tag);
    BecomeReady();
    return Pause();
  }

  PostgresDoor& door_;
  Peer& peer_;
  pg::Session::Options options_;  // Until the session is open.
  std::optional<Login> login_;
  std::unique_ptr<pg::Session> session_;  // Before its portals, which must end first.
  std::atomic<bool> has_session_ = false;
  MessageReader reader_;
  Turn* turn_ = nullptr;   // During Advance().
  std::size_t steps_ = 0;  // In this turn.

  std::string_view source_;  // The text of the Query or Parse that is being answered.
  std::optional<Script> script_;
  std::optional<Execution> execution_;
  bool is_syncing_ = false;
  bool skips_to_sync_ = false;
};

std::unique_ptr<Conversation> PostgresDoor::Open(Peer& peer) {
  return std::make_unique<Client>(*this, peer);
}

std::string PostgresDoor::Refusal(std::string_view reason) const {
  std::string out;
  Replies(out).Report("FATAL", pg::Raise("53300", "{}", reason).value());
  return out;
}

std::uint32_t PostgresDoor::Enrol(pg::Session& session) {
  const std::uint32_t secret = std::random_device()();
  const std::scoped_lock lock(mutex_);
  sessions_[session.id()] = {&session, secret};
  return secret;
}

void PostgresDoor::Withdraw(const pg::Session& session) {
  const std::scoped_lock lock(mutex_);
  sessions_.erase(session.id());
}

void PostgresDoor::Cancel(std::uint32_t session, std::uint32_t secret) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(session);
  if (found != sessions_.end() && found->second.secret == secret) found->second.session->Cancel();
}

}  // namespace winnow::postgres
