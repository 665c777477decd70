package webhook

import "time"

func (s *Service) SetTimeout(timeout time.Duration) { s.plain.Timeout = timeout }
