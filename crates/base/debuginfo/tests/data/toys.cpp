// The tests read `game::hero` through its debug type, and expect the values below.
namespace game {
struct Empty {};
struct Body { int x; short hidden; };
class Actor : public Empty, public Body {
public:
    constexpr Actor() : Body{ 5, 6 }, hidden(7), state(State::Run), method(nullptr), last(true) {}
    virtual int update(int);
    int update(char);
    static int count;
    enum class State : unsigned char { Idle, Run };
    short hidden;
    State state;
    int (Actor::*method)(int);
    bool last;
};
int Actor::update(int by) { return x += by; }
int Actor::update(char by) { return x -= by; }
int Actor::count = 3;
Actor hero;
}
extern "C" int start() { return game::hero.update(1); }
