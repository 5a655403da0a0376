<!-- Prism Break: a bat, a ball and walls of bricks. -->
<game title="Prism Break" size="800 680" background="#0a0a1e"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <var name="ui_accent" value="#ff7ad9"/><var name="ui_paper" value="#1a1244"/>
  <var name="best" value="0" persist="true"/><var name="first_level" value="1"/>
  <!-- Four levels, side by side. Letters are colours, and a digit is a brick that takes so many hits. -->
  <var name="levels" value="....rrrrr....  p.....2.....p  .2.2.....2.2.  3333.....3333
                            ..rrooooorr..  bp...2r2...pb  .ppp..y..ppp.  3yo3..r..3oy3
                            .rooyyyyyoor.  gbp.2ror2.pbg  .pyp.222.pyp.  3or3.r2r.3ro3
                            royygggggyyor  .gb2royor2bg.  .ppp.bbb.ppp.  2222r232r2222
                            oyggbb2bbggyo  ..g.2ror2.g..  .bbbbbybbbbb.  .....r2r.....
                            ygbbp...pbbgy  .....2r2.....  .bbbb222bbbb.  pbg...r...gbp
                            gbpp.....ppbg  ......2......  .bbbb...bbbb.  .pbg.....gbp.
                            22.........22  .yyy.....yyy.  gg333...333gg  ..223333322.."/>
  <var name="colors" value="['#ff4d6d', '#ff9440', '#ffd84a', '#4be08a', '#3fb8ff', '#a874ff', '#aebbd6', '#d9a441']"/>

  <axis name="move" negative="left a" positive="right d" pad="leftx dpadx"/>
  <control name="serve" keys="space up w" pad="a"/>

  <!-- For engine.gym: the agent sees the paddle and the lowest ball, in hundreds of pixels. -->
  <gym scene="play" axes="move" controls="serve" ticks="4" score="scene.score" end="scene.lives == 0" seconds="600"
       observation="[each / 100 for each in [paddle.x - 400] + ([[b.x - paddle.x, b.y - paddle.y, b.vx, b.vy] for b in all('ball') if b.y == max([c.y for c in all('ball')])] + [[0, 0, 0, 0]])[0]]"/>

  <sound name="bounce" wave="triangle" pitch="A3" seconds="0.08"/>
  <sound name="smash" wave="square" pitch="C5" seconds="0.08" volume="0.5"/>
  <sound name="gift" wave="triangle" pitch="G4 C5 E5 G5" seconds="0.25"/>
  <sound name="miss" wave="saw" pitch="E3" slide="-18" seconds="0.6" volume="0.6"/>
  <particles name="chip" life="0.4 0.9" speed="40 240" gravity="0 700" shape="square" size="8 2" spin="-400 400" color="white white none"/>
  <particles name="trail" life="0.3" speed="0" shape="glow" size="22 6" color="#7fdcff70 #a874ff00" blend="add"/>

  <template name="backdrop" x="400" y="340" z="-3">
    <shape box="820 700" gradient="linear-gradient(#0d0d2b, #1a1244 60%, #431a5c)"/><camera/><bloom intensity="0.8"/>
    <repeat count="13" as="i"><entity x="{i * 56 - 336}"><shape box="1 700" fill="#ffffff09"/></entity></repeat>
  </template>
  <template name="wall" y="340"><shape box="40 1400" fill="#0a0a1e" stroke="#6a5cff" stroke_width="2"/><collider/></template>
  <template name="brick">
    <var name="hits" value="{max(1, index('0123', self.symbol))}"/><var name="worth" value="{self.hits * 10}"/>
    <var name="symbol" type="text"/><cell/><collider box="56 28"/>
    <shape box="52 24" corner="4" fill="{game.colors[index('roygbp23', self.symbol)]}" gradient="linear-gradient(white, #999)"/>
    <entity y="-8"><shape box="44 3" corner="1.5" fill="#ffffff70"/></entity>
    <entity y="1"><text value="{'•' * parent.hits if parent.worth gt 10 else ''}" size="24" tracking="0.1" fill="#1c1830"/></entity>
    <on event="collide" with="ball">
      <add name="self.hits" by="-1"/><play sound="bounce" speed="6" if="self.hits gt 0"/>
      <burst particles="chip" box="50 22" count="{4 if self.hits else 18}" tint="{self.shape.fill}"/>
    </on>
    <!-- Each brick of a run, before the ball is back at the paddle, is worth more and sounds higher. -->
    <on when="self.hits le 0">
      <set name="scene.run" to="min(scene.run + 1, 8)"/><add name="scene.score" by="self.worth * scene.run"/>
      <play sound="smash" speed="{0.9 + scene.run / 8}"/><destroy/>
      <spawn extends="{choice(['wide', 'triple'])}" x="{self.world_x}" y="{self.world_y}" if="random() lt 0.16"/>
    </on>
  </template>

  <group name="balls" ignores="balls"/>
  <template name="ball" y="603">
    <shape circle="7"/><collider group="balls"/><mover response="bounce"/>
    <entity z="-1"><emitter particles="trail" rate="300"/></entity>
    <on event="collide" with="wall"><play sound="bounce" speed="1.5" volume="0.5"/></on>
    <!-- No bounce may leave the ball flying nearly level. -->
    <on event="collide" if="abs(self.vy) lt scene.speed / 4">
      <call routine="aim" what="{self}" lean="{(70 if self.vy lt 0 else 110) * sign(self.vx)}"/>
    </on>
    <on event="collide" with="paddle" if="self.y lt other.y">
      <set name="scene.speed" to="min(scene.speed + 6, 700)"/><set name="scene.run" to="0"/><play sound="bounce"/>
      <call routine="aim" what="{self}" lean="{clamp((self.x - other.x) / (other.width / 2), -1, 1) * 60}"/>
    </on>
    <on when="self.y gt 700"><destroy/><emit event="missed" if="count('ball') == 0"/></on>
  </template>
  <routine name="aim">
    <var name="what" type="entity"/><var name="lean" type="number"/>
    <set name="what.vx" to="sin(lean) * scene.speed"/><set name="what.vy" to="-cos(lean) * scene.speed"/>
  </routine>

  <template name="gift" vy="150" z="1">
    <shape box="52 22" corner="11" fill="#0a0a1e" stroke_width="2"/><text size="13" weight="black"/>
    <collider sensor="true" group="balls"/><oscillate angle="10"/><lifetime seconds="5"/>
    <on event="collide" with="paddle"><add name="scene.score" by="50"/><play sound="gift"/><destroy/></on>
  </template>
  <template name="wide" extends="gift">
    <shape stroke="#4be08a"/><text value="WIDE"/>
    <on event="collide" with="paddle"><set name="other.wide_until" to="time + 12"/></on>
  </template>
  <template name="triple" extends="gift">
    <shape stroke="#ff7ad9"/><text value="×3"/>
    <on event="collide" with="paddle">
      <each of="{[-25, 25]}" as="way"><spawn extends="ball" x="{other.x}" as="new"/><call routine="aim" what="{new}" lean="{way}"/></each>
    </on>
  </template>

  <routine name="ready">
    <spawn extends="ball" x="{paddle.x}" as="new"/><set name="scene.held" to="new"/>
    <set name="scene.speed" to="360 + min(scene.level, 8) * 30"/><set name="scene.run" to="0"/>
  </routine>
  <routine name="build">
    <let name="rows" to="[split(game.levels)[row * 4 + (scene.level - 1) % 4] for row in range(8)]"/>
    <lay parent="field" art="{join(rows)}" legend="roygbp23=brick"/><call routine="ready"/>
  </routine>

  <template name="pause_items">
    <entity extends="button"><text value="New game"/><on event="click"><goto scene="play" transition="iris"/></on></entity>
    <entity extends="button"><text value="Main menu"/><on event="click"><goto scene="title" transition="fade"/></on></entity>
  </template>

  <scene name="title" pausable="false">
    <entity extends="backdrop"/>
    <repeat count="6" as="i"><entity x="{260 + i * 56}" y="130"><shape box="52 24" corner="4" fill="{game.colors[i]}"/></entity></repeat>
    <entity extends="title_menu">
      <entity extends="title" layer="main"><text value="PRISM BREAK" weight="light" tracking="0.08" fill="white"/></entity>
      <entity extends="stat"><var name="caption" value="BEST"/><text value="{game.best}"/></entity>
      <entity extends="button"><text value="Play"/><on event="click"><goto scene="play" transition="iris"/></on></entity>
      <entity extends="settings_button"/><entity extends="quit_button"/>
    </entity>
  </scene>

  <scene name="play">
    <var name="score" value="0"/><var name="lives" value="3"/><var name="level" value="{game.first_level}"/>
    <var name="speed" value="0"/><var name="run" value="0"/><var name="held" value="none"/>
    <entity name="view" extends="backdrop"/><entity name="field" x="36" y="130"><grid cell="56 28"/></entity>
    <entity extends="wall" x="2"/><entity extends="wall" x="798"/><entity extends="wall" x="400" y="10"><shape box="900 120"/></entity>
    <entity name="paddle" x="400" y="620">
      <var name="width" value="100"/><var name="wide_until" value="0"/>
      <shape box="100 16" corner="8" gradient="linear-gradient(to right, #ff7ad9, white 25% 75%, #3fb8ff)"/><collider oneway="true"/>
      <on event="tick">
        <add name="self.width" by="clamp((160 if time lt self.wide_until else 100) - self.width, -4, 4)"/>
        <set name="self.shape.box" to="[self.width, 16]"/>
        <set name="self.x" to="clamp(self.x + axis('move') * 640 * dt, 23 + self.width / 2, 777 - self.width / 2)"/>
        <set name="scene.held.x" to="self.x" if="scene.held"/>
      </on>
    </entity>
    <repeat count="4" as="i">
      <entity extends="stat" x="{115 + i * 190}" y="44">
        <var name="caption" value="{['SCORE', 'LEVEL', 'BALLS', 'BEST'][i]}"/><text value="{[scene.score, scene.level, scene.lives, game.best][i]}"/>
      </entity>
    </repeat>
    <entity extends="label" x="400" y="470"><text value="{'Cleared!' if count('brick') == 0 else 'Serve: ' + keys_of('serve') if scene.held else ''}" size="26" weight="light"/></entity>
    <entity name="over" extends="menu" visible="false">
      <entity extends="heading"><text value="{'A new best!' if 0 lt scene.score == game.best else 'Game over'}"/></entity>
      <entity extends="pause_items"/>
    </entity>

    <on event="start"><call routine="build"/></on>
    <on event="tick"><set name="game.best" to="max(game.best, scene.score)"/></on>
    <on event="press" control="serve" if="scene.held">
      <call routine="aim" what="{scene.held}" lean="{12 + axis('move') * 30}"/><set name="scene.held" to="none"/><play sound="bounce"/>
    </on>
    <on event="missed" if="count('brick')">
      <add name="scene.lives" by="-1"/><play sound="miss"/><set name="view.camera.shake" to="10"/><destroy target="gift"/>
      <if that="scene.lives"><call routine="ready"/><else><set name="over.visible" to="true"/></else></if>
    </on>
    <on when="count('brick') == 0">
      <destroy target="ball"/><destroy target="gift"/><play sound="gift" speed="0.5"/>
      <wait seconds="1.5"/><add name="scene.level" by="1"/><call routine="build"/>
    </on>
  </scene>

  <routine name="throw">
    <var name="x" type="number"/><var name="y" type="number"/><var name="vy" type="number"/>
    <destroy target="ball"/><spawn name="probe" extends="ball" x="{x}" y="{y}" vy="{vy}"/>
  </routine>
  <test name="the ball rides the paddle to the wall, and a serve hits a brick" scene="play">
    <steer axis="move" to="-1"/><wait seconds="1"/><expect that="paddle.x == 73 and scene.held.x == 73"/>
    <steer axis="move" to="0"/><press control="serve"/><wait seconds="1"/><expect that="occupant(field, 1, 7, 'brick').hits == 1"/>
  </test>
  <test name="the further from the paddle's middle, the flatter the return" scene="play">
    <each of="{[-40, 0, 25]}" as="off">
      <call routine="throw" x="{400 + off}" y="580" vy="300"/><wait seconds="0.2"/>
      <expect that="round(atan2(probe.vx, -probe.vy)) == off * 1.2"/>
    </each>
  </test>
  <test name="a tough brick takes two hits" scene="play">
    <let name="tough" to="occupant(field, 0, 7, 'brick')"/>
    <call routine="throw" x="64" y="380" vy="-300"/><wait seconds="0.2"/><expect that="tough.hits == 1 and scene.score == 0"/>
    <call routine="throw" x="64" y="380" vy="-300"/><wait seconds="0.2"/><expect that="not tough and scene.score == 20"/>
  </test>
  <test name="gifts add balls, and widen the paddle for a while" scene="play">
    <spawn extends="wide" x="400" y="590"/><wait seconds="0.6"/>
    <call routine="throw" x="475" y="580" vy="300"/><wait seconds="0.2"/><expect that="paddle.width == 160 and probe.vy lt 0"/>
    <spawn extends="triple" x="400" y="590"/><wait seconds="0.3"/><expect that="count('ball') == 3"/>
    <set name="paddle.wide_until" to="time"/><wait seconds="0.3"/><expect that="paddle.width == 100"/>
  </test>
  <test name="each level leads to the next, and the fifth is the first again" scene="play">
    <let name="first" to="count('brick')"/>
    <repeat count="4"><destroy target="brick"/><wait seconds="1.6"/><expect that="count('brick') gt 40 and count('ball') == 1"/></repeat>
    <expect that="scene.level == 5 and count('brick') == first and scene.lives == 3"/>
  </test>
  <test name="two balls lost at once cost one life" scene="play">
    <call routine="throw" x="100" y="690" vy="300"/><spawn extends="ball" x="200" y="690" vy="300"/>
    <wait seconds="0.2"/><expect that="scene.lives == 2 and count('ball') == 1"/>
  </test>
  <test name="three misses end the game, and the best score outlives it" scene="play">
    <set name="scene.score" to="70"/>
    <repeat count="3"><call routine="throw" x="100" y="690" vy="300"/><wait seconds="0.2"/></repeat>
    <expect that="over.visible and count('ball') == 0"/>
    <click text="New game"/><wait seconds="0.1"/><expect that="scene.lives == 3 and scene.score == 0 and game.best == 70"/>
  </test>
  <test name="the menus lead into the game, pause it, and lead back">
    <click text="Play"/><wait seconds="0.6"/><expect that="scene.held"/>
    <press key="escape"/><release key="escape"/><wait seconds="0.1"/><click text="Settings"/><wait seconds="0.1"/>
    <click text="Back"/><wait seconds="0.1"/><click text="Resume"/><wait seconds="0.1"/><expect that="scene.name == 'play' and time lt 0.8"/>
    <press key="pad_start"/><wait seconds="0.1"/><click text="Main menu"/><wait seconds="0.1"/><expect that="scene.name == 'title'"/>
  </test>
</game>
