#include "access/scram.h"

#include <algorithm>

#include "access/crypto.h"

namespace winnow {
namespace {

Failure Malformed(std::string_view why) {
  return Fail(ErrorCode::kInvalidInput, "malformed SCRAM message: {}", why);
}

std::string_view TakeAttribute(std::string_view& message) {
  const std::string_view attribute = message.substr(0, message.find(','));
  message.remove_prefix(std::min(attribute.size() + 1, message.size()));
  return attribute;
}

}  // namespace

Result<std::string> ScramExchange::Challenge(std::string_view mechanism, std::string_view message) {
  const bool is_bound = mechanism == kBound && !binding_.empty();
  if (!is_bound && mechanism != kPlain) return Malformed("that mechanism was not offered");
  const std::string_view flag = TakeAttribute(message);
  // With "y" the client says that it saw no offer to bind, so someone has removed that.
  if (is_bound ? flag != "p=tls-server-end-point"
               : flag != "n" && (flag != "y" || !binding_.empty())) {
    return Malformed("its channel binding does not go with the mechanism");
  }
  if (!TakeAttribute(message).empty()) return Malformed("it names another user to act as");
  const std::string_view bare = message;
  const std::string_view user = TakeAttribute(message);
  const std::string_view nonce = TakeAttribute(message);
  if (!user.starts_with("n=") || !nonce.starts_with("r=") ||
      std::ranges::any_of(nonce, [](char c) { return c < '!' || c > '~'; })) {
    return Malformed("expected a name and a nonce");
  }
  channel_ = crypto::ToBase64(fmt::format("{},,{}", flag, is_bound ? binding_ : ""));
  nonce_.insert(0, nonce);
  std::string reply =
      fmt::format("{},s={},i={}", nonce_, crypto::ToBase64(verifier_.salt), verifier_.iterations);
  transcript_ = fmt::format("{},{},", bare, reply);
  return reply;
}

Result<std::optional<std::string>> ScramExchange::Conclude(std::string_view message) const {
  constexpr std::string_view kProofMark = ",p=";
  const std::size_t mark = message.rfind(kProofMark);
  const std::optional<std::string> proof =
      mark == std::string_view::npos ? std::nullopt
                                     : crypto::FromBase64(message.substr(mark + kProofMark.size()));
  if (!proof || proof->size() != crypto::kDigestBytes) return Malformed("expected a proof");
  message = message.substr(0, mark);
  const std::string signed_text = transcript_ + std::string(message);
  if (TakeAttribute(message) != "c=" + channel_) return Malformed("it is bound to another channel");
  if (TakeAttribute(message) != nonce_) return Malformed("its nonce has changed");
  const std::string client_key =
      crypto::Xor(*proof, crypto::Hmac(verifier_.stored_key, signed_text));
  if (!crypto::AreEqual(crypto::Sha256(client_key), verifier_.stored_key)) return std::nullopt;
  return "v=" + crypto::ToBase64(crypto::Hmac(verifier_.server_key, signed_text));
}

}  // namespace winnow
