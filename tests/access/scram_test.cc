// The exchange and its figures are those of RFC 7677, section 3.
#include "access/scram.h"

#include <gtest/gtest.h>

#include "access/crypto.h"
#include "support/check.h"

namespace winnow {
namespace {

constexpr std::string_view kServerNonce = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
constexpr std::string_view kClientFirst = "n,,n=user,r=rOprNGfwEbeRWgbNEkqO";
constexpr std::string_view kClientFinal =
    "c=biws,r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,"
    "p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";

ScramExchange ExchangeFor(std::string_view password, std::string binding = {},
                          std::string_view nonce = kServerNonce) {
  const std::string salt = crypto::FromBase64("W22ZaJ0SNY7soEsUEjb6gQ==").value_or("");
  return {Verifier::Of(password, salt, 4096), std::move(binding), std::string(nonce)};
}

TEST(Scram, GivesTheStandardsAnswers) {
  ScramExchange exchange = ExchangeFor("pencil");
  EXPECT_EQ(Must(exchange.Challenge(ScramExchange::kPlain, kClientFirst)),
            "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,"
            "s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096");
  EXPECT_EQ(Must(exchange.Conclude(kClientFinal)),
            "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
}

TEST(Scram, RefusesAnotherPasswordAndAnEarlierExchangesProof) {
  for (ScramExchange exchange : {ExchangeFor("pen"), ExchangeFor("pencil", {}, "fresh")}) {
    Must(exchange.Challenge(ScramExchange::kPlain, kClientFirst));
    EXPECT_EQ(exchange.Conclude(kClientFinal).value_or(std::nullopt), std::nullopt);
  }
}

TEST(Scram, RefusesAProofThatIsCutShort) {
  ScramExchange exchange = ExchangeFor("pencil");
  Must(exchange.Challenge(ScramExchange::kPlain, kClientFirst));
  for (std::size_t size = 0; size < kClientFinal.size(); ++size) {
    EXPECT_EQ(exchange.Conclude(kClientFinal.substr(0, size)).value_or(std::nullopt), std::nullopt);
  }
}

TEST(Scram, NoticesThatTheOfferOfChannelBindingWasRemovedOnTheWay) {
  EXPECT_TRUE(ExchangeFor("pencil").Challenge(ScramExchange::kPlain, "y,,n=,r=a"));
  EXPECT_FALSE(ExchangeFor("pencil", "end").Challenge(ScramExchange::kPlain, "y,,n=,r=a"));
}

TEST(Verifiers, AreSaltedAndSurviveBeingWritten) {
  const std::string text = Verifier::Of("pencil").ToText();
  EXPECT_NE(text, Verifier::Of("pencil").ToText());
  const Verifier read = Verifier::Parse(text).value_or(Verifier::Of("unreadable"));
  EXPECT_TRUE(read.Accepts("pencil"));
  EXPECT_FALSE(read.Accepts("Pencil"));
  EXPECT_FALSE(read.Accepts(text));
  EXPECT_FALSE(Verifier::Parse(text.substr(0, text.size() - 4)));
}

}  // namespace
}  // namespace winnow
