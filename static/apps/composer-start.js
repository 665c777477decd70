host.start({ result: (draft) => composer.open(draft), leave: composer.leave });
