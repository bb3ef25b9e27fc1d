#include "doors/http/door.h"

#include <optional>

#include "base/guarded.h"
#include "doors/http/admission.h"
#include "doors/http/exchange.h"
#include "doors/http/routes.h"
#include "net/input_share.h"
#include "net/visitor.h"

namespace winnow::http {

class HttpDoor::Client final : public Conversation {
 public:
  Client(HttpDoor& door, Peer& peer)
      : site_(door.site_),
        peer_(peer),
        session_(site_.engine.NewSession(VisitorOf(peer, Protocol::kHttp))),
        reader_(door.memory_, door.body_bytes_max_),
        exchange_(*session_, peer, door.clock_, door.memory_) {
    site_.users.RequireLogin();  // So that it knows of a user who has just been added.
  }

  Step Advance(Turn& turn) override {
    for (;;) {
      if (const Pause pause = handler_ ? Work(turn) : Receive(turn)) return *pause;
    }
  }

  void Interrupt() override { session_->Cancel(); }
  [[nodiscard]] bool is_holding() const override { return handler_ != nullptr; }
  [[nodiscard]] bool is_receiving() const override {
    return reader_.counted_bytes() > kUncountedInputBytes;
  }

 private:
  Pause Receive(Turn& turn) {
    using enum RequestReader::Found;
    const RequestReader::Found found = reader_.Next(turn.input);
    if (reader_.has_head() && !admission_) {
      admission_ = Admit(reader_.request(), peer_, site_.users, site_.hosts);
      session_->LogIn(admission_->identity);
      if (admission_->identity.role != Role::kNone) peer_.Admit();
      // The body of a stranger's request is not kept.
      if (admission_->identity.role == Role::kNone && (found == kContinue || found == kNothing)) {
        reader_.Refuse(
            admission_->refusal.value_or(RequestReader::Refusal{400, "that path takes no body"}));
        return {};
      }
    }
    if (found == kEnd) return Step::kClose;
    if (found == kContinue) turn.output += "HTTP/1.1 100 Continue\r\n\r\n";
    if (found == kContinue || found == kNothing) return Step::kRead;
    exchange_.Begin(reader_.request());
    if (found == kRefusal) {
      Reply& reply = exchange_.reply();
      reply.Refuse(reader_.refusal().status, reader_.refusal().reason);
      reply.CloseAfter();
      reply.Finish(turn.output);
      return {};
    }
    if (const std::optional<RequestReader::Refusal>& refusal = admission_->refusal) {
      exchange_.reply().Refuse(refusal->status, refusal->reason);
      return Answer(turn);
    }
    handler_ = Route(exchange_, site_, admission_->identity);
    if (handler_ == nullptr) return Answer(turn);
    if (const Result<void> started = Guarded([this] { return handler_->Start(); }); !started)
      return Refuse(started.error(), turn);
    return {};
  }

  Pause Work(Turn& turn) {
    if (!exchange_.has_work()) return Answer(turn);
    const Result<Pause> pause = exchange_.Proceed(turn);
    return pause ? *pause : Refuse(pause.error(), turn);
  }

  Pause Refuse(const Error& error, Turn& turn) {
    handler_->Refuse(error);
    return Answer(turn);
  }

  Pause Answer(Turn& turn) {
    exchange_.End();
    handler_.reset();
    admission_.reset();
    Reply reply = std::exchange(exchange_.reply(), {});
    reply.Finish(turn.output);
    if (!reply.keeps_alive()) return Step::kClose;
    return !turn.input.text().empty() && turn.over() ? Pause(Step::kYield) : Pause();
  }

  const Site& site_;
  Peer& peer_;
  const std::unique_ptr<Session> session_;  // Before any result, which must end first.
  RequestReader reader_;
  std::optional<Admission> admission_;  // Once a request's head has come.
  Exchange exchange_;
  std::unique_ptr<Handler> handler_;  // Of the request that is running.
};

std::unique_ptr<Conversation> HttpDoor::Open(Peer& peer) {
  return std::make_unique<Client>(*this, peer);
}

std::string HttpDoor::Refusal(std::string_view reason) const {
  std::string out;
  Reply reply;
  reply.Refuse(503, reason);
  reply.Finish(out);
  return out;
}

}  // namespace winnow::http
