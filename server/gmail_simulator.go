package server

import (
	"github.com/postern-mcp/postern/internal/mail/gmailsim"
	"github.com/postern-mcp/postern/internal/mail/watch"
)

// UseSimulator puts the Gmail simulator at origin in Google's place, for the demo, tests and benchmarks.
func (c *GmailConfig) UseSimulator(origin string) {
	c.GoogleClientID, c.GoogleClientSecret = gmailsim.ClientID, gmailsim.ClientSecret
	c.GoogleTopic, c.GooglePushAccount = gmailsim.Topic, gmailsim.PushAccount
	c.GoogleAPIURL, c.GoogleAuthURL, c.GoogleTokenURL = origin, origin+gmailsim.AuthPath, origin+gmailsim.TokenPath
	c.GoogleRevokeURL, c.GoogleKeysURL = origin+gmailsim.RevokePath, origin+gmailsim.CertsPath
}

// ReceivePushes has the simulator push every change to this server, which must be listening.
func (s *Server) ReceivePushes(sim *gmailsim.Simulator) {
	sim.Subscribe(gmailsim.Subscription{URL: s.link(watch.PushPath), KeepAll: true})
}
