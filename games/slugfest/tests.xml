<!-- The first test plays a short night as two players would: by steering, and by choosing cards. -->
<library>
  <!-- Looks a step ahead in eight directions, for few pests, some loot and room to run. -->
  <routine name="dodge">
    <var name="gnome" type="entity"/>
    <let name="loot" to="nearest('loot', gnome)"/>
    <let name="goal" to="loot if loot and distance(gnome, loot) lt 150 else nearest('queen', gnome) or [0, 0]"/>
    <let name="ways" to="[i * 45 for i in range(8)]"/>
    <let name="spots" to="[[gnome.x + cos(way) * 24, gnome.y + sin(way) * 24] for way in ways]"/>
    <let name="threats" to="within(gnome.x, gnome.y, 50, 'pest') + within(gnome.x, gnome.y, 50, 'spittle') + within(gnome.x, gnome.y, 24, 'prop')"/>
    <let name="costs" to="[distance(spot, goal) / 30 + sum([max(0, 26 + threat.collider.circle - distance(spot, threat)) for threat in threats]) / 12 for spot in spots]"/>
    <let name="way" to="ways[index(costs, min(costs))]"/>
    <steer axis="across{gnome.seat + 1}" to="cos(way)"/><steer axis="down{gnome.seat + 1}" to="sin(way)"/>
  </routine>
  <routine name="choose">
    <var name="chooser" type="entity"/>
    <let name="n" to="chooser.seat + 1"/>
    <let name="liked" to="[id for id in split('bees salt chilli peas compost mower storm tea jam can boots') if id in chooser.offers]"/>
    <while that="chooser.offers[chooser.at] != liked[0]">
      <steer axis="down{n}" to="0"/><wait seconds="0.12"/><steer axis="down{n}" to="1"/><wait seconds="0.03"/>
    </while>
    <press control="choose{n}"/><release control="choose{n}"/><wait seconds="0.03"/>
  </routine>
  <!-- One move of a player's: a step, or the choices of a new level. -->
  <routine name="play">
    <if that="scene.name == 'level_up'">
      <each of="chooser" as="chooser"><call routine="choose" chooser="{chooser}"/></each><wait seconds="0.2"/>
      <else><each of="gnome" as="gnome"><call routine="dodge" gnome="{gnome}"/></each><wait seconds="0.2"/></else>
    </if>
  </routine>

  <test name="two gnomes outlast 2,000 pests and beat the queen">
    <click text="Short night"/><wait seconds="0.1"/><click text="Two gnomes"/><wait seconds="0.1"/>
    <let name="most" to="0"/>
    <while that="scene.name != 'ending'" most="2000"><call routine="play"/><let name="most" to="max(most, count('pest'))"/></while>
    <expect that="game.won and most ge 2000 and game.best == game.squashed"/>
  </test>
  <test name="a lone gnome who stands in the horde turns to stone, and can start again" scene="night">
    <set name="scene.needed" to="1000"/>
    <repeat count="80" as="i"><spawn extends="snail" x="{red.x + cos(i * 137.5) * (20 + i)}" y="{sin(i * 137.5) * (20 + i)}"/></repeat>
    <wait seconds="0.6"/><expect that="danger.audio.volume gt 0"/>
    <wait until="red.state == 'stone'" seconds="10"/><wait seconds="0.1"/><expect that="scene.time_scale lt 0.2"/>
    <wait until="scene.name == 'ending'" seconds="4"/><wait seconds="0.5"/><expect that="not game.won"/>
    <click text="Start again"/><wait seconds="0.1"/><expect that="red.hp == 100 and game.squashed == 0"/>
  </test>
  <test name="a stone gnome wakes, with its weapons, if the other holds out">
    <click text="Two gnomes"/><wait seconds="0.1"/><set name="scene.needed" to="1000"/>
    <emit event="bitten" target="blue"><var name="amount" value="100"/></emit>
    <wait seconds="1"/><expect that="blue.state == 'stone' and count('pea_shooter') == 1"/>
    <wait until="blue.state == 'awake'" seconds="15"/><wait seconds="0.1"/>
    <expect that="blue.hp == 50 and [weapon.rank for weapon in all('pea_shooter')] == [1, 1]"/>
  </test>
  <test name="each player chooses an upgrade, by keys or by mouse">
    <click text="Two gnomes"/><wait seconds="0.6"/><set name="scene.dew" to="scene.needed"/><wait seconds="0.2"/>
    <let name="wanted" to="[all('chooser')[0].offers[2], all('chooser')[1].offers[1]]"/><let name="before" to="game.ranks"/>
    <press key="w"/><wait seconds="0.1"/><press key="space"/><wait seconds="0.5"/><expect that="scene.name == 'level_up'"/>
    <click target="{all('card')[4]}"/><wait seconds="0.5"/>
    <expect that="scene.name == 'night' and [game.ranks[i][wanted[i]] - before[i][wanted[i]] for i in range(2)] == [1, 1]"/>
  </test>
  <test name="someone who plays alone can use the arrows, and gathers dew" scene="night">
    <spawn extends="dew" x="60"/><press key="right"/><wait seconds="1.2"/><expect that="scene.dew == 1 and red.x gt 50"/>
  </test>
</library>
