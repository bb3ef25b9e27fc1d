#include "doors/postgres/login.h"

#include "access/crypto.h"
#include "doors/postgres/wire.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

constexpr std::int32_t kLoginMessageBytesMax = 4096;
constexpr std::size_t kNonceBytes = 18;
// The kinds of the message that asks for authentication.
constexpr int kSaslOffer = 10;
constexpr int kSaslContinue = 11;
constexpr int kSaslFinal = 12;

void SendSasl(int kind, std::string_view data, std::string& out) {
  MessageWriter message(out, 'R');
  message.Int32(kind);
  out += data;
  message.Finish();
}

Failure BrokeProtocol(const Error& cause) { return pg::Raise("08P01", "{}", cause.message); }

}  // namespace

Login::Login(Users& users, const Peer& peer, std::string user, std::string& out)
    : users_(users),
      peer_(peer),
      user_(std::move(user)),
      account_(users.Find(user_)),
      exchange_(account_.verifier, peer.ChannelBinding(),
                crypto::ToBase64(crypto::RandomBytes(kNonceBytes))) {
  MessageWriter offer(out, 'R');
  offer.Int32(kSaslOffer);
  if (!peer.ChannelBinding().empty()) offer.String(ScramExchange::kBound);
  offer.String(ScramExchange::kPlain).Byte(0).Finish();
}

Result<std::optional<Identity>> Login::Continue(InputBuffer& input, std::string& out) {
  for (;;) {
    FieldReader fields(input.text());
    const char type = fields.Byte();
    const std::int32_t length = fields.Int32();
    if (!fields.ok()) return std::nullopt;
    if (type != 'p' || length < 4 || length > kLoginMessageBytesMax) {
      return pg::Raise("08P01", "expected a SASL response");
    }
    const std::string_view message = fields.Take(length - 4);
    if (!fields.ok()) return std::nullopt;
    input.Consume(length + 1);
    if (!exchange_.has_challenged()) {
      WINNOW_TRY(Challenge(message, out));
      continue;
    }
    const Result<std::optional<std::string>> signature = exchange_.Conclude(message);
    if (!signature) return BrokeProtocol(signature.error());
    if (!*signature || account_.identity.role == Role::kNone) {
      users_.NoteFailure(account_, "PostgreSQL client " + peer_.name());
      return pg::Raise("28P01", "password authentication failed for user \"{}\"", user_);
    }
    SendSasl(kSaslFinal, **signature, out);
    return account_.identity;
  }
}

Result<void> Login::Challenge(std::string_view message, std::string& out) {
  FieldReader fields(message);
  const std::string_view mechanism = fields.String();
  const std::string_view first = fields.Take(static_cast<std::uint32_t>(fields.Int32()));
  WINNOW_TRY(fields.Finish());
  const Result<std::string> challenge = exchange_.Challenge(mechanism, first);
  if (!challenge) return BrokeProtocol(challenge.error());
  SendSasl(kSaslContinue, *challenge, out);
  return {};
}

}  // namespace winnow::postgres
