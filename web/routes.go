package web

import "github.com/labstack/echo/v4"

// SetUpPath returns the path of the link that makes the first account.
func SetUpPath(token string) string { return "/setup/" + token }

// ResetPath returns the path of the link that sets a password.
func ResetPath(token string) string { return "/reset/" + token }

// InvitationPath returns the path of the link that joins a workspace.
func InvitationPath(token string) string { return "/invite/" + token }

// routes names its middleware route by route: a group at the root would claim
// every unknown path, including those that MCP and OAuth clients try.
func (h *Handler) routes(e *echo.Echo) {
	anyone := []echo.MiddlewareFunc{h.browser, h.identify}
	e.GET("/sign-in", h.signInPage, anyone...)
	e.POST("/sign-in", h.signIn, anyone...)
	e.POST("/sign-out", h.signOut, anyone...)
	e.GET(SetUpPath(":token"), h.setUpPage, anyone...)
	e.POST(SetUpPath(":token"), h.setUp, anyone...)
	e.GET(ResetPath(":token"), h.resetPage, anyone...)
	e.POST(ResetPath(":token"), h.reset, anyone...)
	e.GET(InvitationPath(":token"), h.invitationPage, anyone...)
	e.POST(InvitationPath(":token"), h.acceptInvitation, anyone...)
	if h.Accounts.MailsResets() {
		e.GET("/forgot", h.forgotPage, anyone...)
		e.POST("/forgot", h.requestReset, anyone...)
		e.GET("/forgot/sent", h.resetRequestedPage, anyone...)
	}
	h.ssoRoutes(e)
	e.GET(DownloadPath(":token"), h.followLink, anyone...)
	e.GET(feedPath(":token"), h.serveFeed, h.browser)
	if h.Accounts.OpenSignUp() {
		e.GET("/sign-up", h.signUpPage, anyone...)
		e.POST("/sign-up", h.signUp, anyone...)
	}

	users := []echo.MiddlewareFunc{h.browser, h.identify, h.requireUser}
	e.GET("/", h.start, users...)
	e.GET("/account", h.accountPage, users...)
	e.POST("/account/name", h.rename, users...)
	e.POST("/account/password", h.changePassword, users...)
	e.GET("/workspaces/new", h.newWorkspacePage, users...)
	e.POST("/workspaces/new", h.createWorkspace, users...)

	h.consentRoutes(e)
	h.googleRoutes(e)
	h.workspaceRoutes(e.Group("/w/:workspace", h.browser, h.identify, h.requireUser, h.requireMember))
}

// workspaceRoutes are open to members only, and their handlers may call principal.
// Each screen adds one line.
func (h *Handler) workspaceRoutes(g *echo.Group) {
	g.GET("", h.home)
	h.approvalRoutes(g)
	h.signingRoutes(g)
	h.recordRoutes(g)
	h.driveRoutes(g)
	h.importRoutes(g)
	h.schemaRoutes(g)
	h.memoryRoutes(g)
	h.taskRoutes(g)
	h.chatRoutes(g)
	h.calendarRoutes(g)
	h.callRoutes(g)
	h.profileRoutes(g)
	h.teamRoutes(g)
	h.memberRoutes(g)
	h.roleRoutes(g)
	h.appRoutes(g)
	h.keyRoutes(g)
	h.mailboxRoutes(g)
	h.webhookRoutes(g)
	h.explainRoutes(g)
	h.policyRoutes(g)
	h.activityRoutes(g)
	g.GET("/storage", h.storagePage)
	g.POST("/storage", h.measureStorage)
}
