#include "doors/http/door.h"

#include <optional>

#include "doors/http/exchange.h"
#include "doors/http/routes.h"

namespace winnow::http {

class HttpDoor::Client final : public Conversation {
 public:
  Client(HttpDoor& door, Peer& peer)
      : peer_(peer),
        session_(door.engine_.NewSession(peer.name(), [&peer] { peer.Disconnect(); })),
        reader_(door.memory_, door.body_bytes_max_),
        exchange_(*session_, peer, door.clock_, door.memory_) {}

  Step Advance(Turn& turn) override {
    for (;;) {
      if (const Pause pause = handler_ ? Work(turn) : Receive(turn)) return *pause;
    }
  }

  void Interrupt() override { session_->Cancel(); }

 private:
  // Unset: go on in the same turn.
  using Pause = std::optional<Step>;

  Pause Receive(Turn& turn) {
    using enum RequestReader::Found;
    const RequestReader::Found found = reader_.Next(turn.input);
    if (reader_.has_head()) peer_.Admit();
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
    handler_ = Route(exchange_);
    if (handler_ == nullptr) return Answer(turn);
    if (const Result<void> started = handler_->Start(); !started)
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
    Reply reply = std::exchange(exchange_.reply(), {});
    reply.Finish(turn.output);
    if (!reply.keeps_alive()) return Step::kClose;
    return !turn.input.text().empty() && turn.over() ? Pause(Step::kYield) : Pause();
  }

  Peer& peer_;
  const std::unique_ptr<Session> session_;  // Before any result, which must end first.
  RequestReader reader_;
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
