/** Runs tasks one at a time, in the order given. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  take<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(task);
    // A task's failure goes to its caller, and does not hold up the next task.
    this.#last = Promise.allSettled([result]).then(() => undefined);
    return result;
  }

  async idle(): Promise<void> {
    await this.#last;
  }
}
